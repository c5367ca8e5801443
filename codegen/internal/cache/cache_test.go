package cache

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/convir/convir/codegen/atomicfile"
)

func TestDamagedEntryIsAMissAndIsMended(t *testing.T) {
	c, key, other := Open(t.TempDir()), KeyOf("one"), KeyOf("other")
	c.Put(key, []byte("code"))
	c.Put(other, []byte("other code"))
	sound, err := os.ReadFile(c.path(key))
	misplaced, otherErr := os.ReadFile(c.path(other))
	if err := errors.Join(err, otherErr); err != nil {
		t.Fatal(err)
	}
	for name, damaged := range map[string][]byte{
		"empty": nil, "cut": sound[:len(sound)-1], "zeroed": make([]byte, len(sound)), "misplaced": misplaced,
		"altered": bytes.Replace(sound, []byte("code"), []byte("cone"), 1),
	} {
		if err := os.WriteFile(c.path(key), damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if data, ok := c.Get(key); ok {
			t.Errorf("%s: got %q", name, data)
		}
		c.Put(key, []byte("code"))
		if data, _ := c.Get(key); string(data) != "code" {
			t.Errorf("%s: after a new Put, got %q", name, data)
		}
	}
}

func TestKeyTellsPartsApart(t *testing.T) {
	if KeyOf("ab", "c") == KeyOf("a", "bc") {
		t.Error("the keys are equal")
	}
}

func TestLeastRecentlyUsedGoFirst(t *testing.T) {
	c := Open(t.TempDir())
	c.shardBytes = 3 * (100 + int64(len(Key{})))
	keys := []Key{{0, 1}, {0, 2}, {0, 3}, {0, 4}} // of one shard
	for i, key := range keys[:3] {
		c.Put(key, make([]byte, 100))
		age(t, c.path(key), time.Duration(10-i)*time.Minute)
	}
	c.Get(keys[0])
	c.Put(keys[3], make([]byte, 100))
	for i, want := range []bool{true, false, true, true} {
		if _, kept := c.Get(keys[i]); kept != want {
			t.Errorf("entry %d: kept is %t", i, kept)
		}
	}
}

func age(t *testing.T, path string, by time.Duration) {
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-by)); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAbandonedDraftsAreSweptUp(t *testing.T) {
	c := Open(t.TempDir())
	c.Put(Key{}, nil)
	files := []struct {
		name string
		age  time.Duration
		kept bool
	}{{atomicfile.DraftPrefix + "OLD", time.Hour, false}, {atomicfile.DraftPrefix + "NEW", 0, true}, {"notes.txt", time.Hour, true}}
	shard := filepath.Dir(c.path(Key{}))
	for _, f := range files {
		if err := os.WriteFile(filepath.Join(shard, f.name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		age(t, filepath.Join(shard, f.name), f.age)
	}
	c.Put(Key{}, nil)
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(shard, f.name)); (err == nil) != f.kept {
			t.Errorf("%s: want kept to be %t, but got %v", f.name, f.kept, err)
		}
	}
}

func TestUnusableFolderKeepsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, dir := range []string{Off, filepath.Join(os.DevNull, "cache")} {
		c := Open(dir)
		c.Put(Key{}, []byte("code"))
		_, kept := c.Get(Key{})
		if left, _ := os.ReadDir("."); kept || len(left) > 0 {
			t.Errorf("%s: kept is %t, and the working folder holds %v", dir, kept, left)
		}
	}
}

// Writers share nothing but the folder, as processes do. The cache is so small that they evict each other's entries.
func TestWritersShareAFolder(t *testing.T) {
	dir := t.TempDir()
	for writer := range 4 {
		t.Run(fmt.Sprint(writer), func(t *testing.T) {
			t.Parallel()
			c := Open(dir)
			c.shardBytes = 200_000
			for round := range 25 {
				n := byte(round+writer) % 5
				key, want := Key{0, n}, bytes.Repeat([]byte{n}, 60_000)
				if got, ok := c.Get(key); ok && !bytes.Equal(got, want) {
					t.Fatalf("entry %d has other contents", n)
				}
				c.Put(key, want)
			}
		})
	}
}
