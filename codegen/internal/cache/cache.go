// Package cache keeps compiled code on disk.
//
// A cache is only ever a shortcut, so none of its faults is an error: an entry
// that is damaged, or could not be written, is simply compiled again. Entries
// appear whole and carry a checksum, so processes share a cache without locks.
package cache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/convir/convir/codegen/atomicfile"
)

// Setting is the environment variable that names the cache's folder, or is Off.
const Setting = "CONVIR_CACHE"

// Off in place of a folder turns the cache off.
const Off = "off"

const (
	// MaxBytes bounds the size of a cache.
	MaxBytes = 512 << 20
	// Each shard is a folder that keeps to its share of the bound, so a write looks at few files.
	shards = 32
	// An unfinished file this old has lost its writer.
	abandonedAfter = 10 * time.Minute
)

// Cache is a folder of entries. The zero Cache keeps nothing.
type Cache struct {
	dir        string
	shardBytes int64
}

// Open returns the cache in dir; without one, in the folder of the Setting or else under the user's cache folder.
func Open(dir string) Cache {
	if dir = cmp.Or(dir, os.Getenv(Setting)); dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return Cache{}
		}
		dir = filepath.Join(user, "convir")
	}
	if dir == Off {
		return Cache{}
	}
	return Cache{filepath.Join(dir, "code"), MaxBytes / shards}
}

// Key identifies an entry.
type Key [sha256.Size]byte

// KeyOf returns the key for all that an entry depends on.
func KeyOf(parts ...string) Key {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return Key(h.Sum(nil))
}

// seal binds data to its key, so that a file under the wrong name counts as damaged too.
func (k Key) seal(data []byte) []byte {
	sum := KeyOf(string(k[:]), string(data))
	return sum[:]
}

func (c Cache) path(k Key) string {
	return filepath.Join(c.dir, fmt.Sprintf("%02x", k[0]%shards), fmt.Sprintf("%x", k[:]))
}

// Get returns the entry, if there is a sound one.
func (c Cache) Get(k Key) ([]byte, bool) {
	if c.dir == "" {
		return nil, false
	}
	stored, err := os.ReadFile(c.path(k))
	if err != nil || len(stored) < sha256.Size || !bytes.Equal(stored[:sha256.Size], k.seal(stored[sha256.Size:])) {
		return nil, false
	}
	_ = os.Chtimes(c.path(k), time.Time{}, time.Now()) // the least recently used go first
	return stored[sha256.Size:], true
}

// Put stores an entry if it can.
func (c Cache) Put(k Key, data []byte) {
	stored := append(k.seal(data), data...)
	if int64(len(stored)) > c.shardBytes {
		return
	}
	shard := filepath.Dir(c.path(k))
	if os.MkdirAll(shard, 0o700) == nil {
		trim(shard, c.shardBytes-int64(len(stored)))
		_ = atomicfile.WriteBytes(c.path(k), stored)
	}
}

// ourFile matches an entry's name, and captures that of an unfinished one.
var ourFile = regexp.MustCompile(`^(?:[0-9a-f]{64}|(` + regexp.QuoteMeta(atomicfile.DraftPrefix) + `\w+))$`)

// trim removes abandoned files, and the least recently used entries that do not fit in room.
func trim(shard string, room int64) {
	listing, _ := os.ReadDir(shard)
	var entries []fs.FileInfo
	for _, file := range listing {
		info, err := file.Info()
		switch match := ourFile.FindStringSubmatch(file.Name()); {
		case err != nil || match == nil:
		case match[1] == "":
			entries = append(entries, info)
		case time.Since(info.ModTime()) > abandonedAfter:
			_ = os.Remove(filepath.Join(shard, file.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries {
		if room -= entry.Size(); room < 0 {
			_ = os.Remove(filepath.Join(shard, entry.Name()))
		}
	}
}
