package tune

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/convir/convir/codegen/atomicfile"
)

// formatVersion begins every row that this release writes. Rows of later versions are passed over.
const formatVersion = 1

const (
	header  = "# version\tarch\tunits\tproblem\tperf_config\tmicroseconds\tdefault_microseconds\n"
	columns = 7
)

// Key names a problem on a kind of device.
type Key struct {
	Arch    string
	Units   int // compute units, multiprocessors or threads
	Problem string
}

// Entry is the outcome of tuning one problem.
type Entry struct {
	Key
	PerfConfig string
	// Microseconds and DefaultMicroseconds are the whole function's time with this plan and with the default.
	Microseconds, DefaultMicroseconds float64
}

// Database holds the best known plans. It is a tab-separated file in which the
// last row for a key wins, so files merge by concatenation. The zero Database
// is empty and lives in memory alone. Its methods are safe for concurrent use.
type Database struct {
	path    string
	mutex   sync.Mutex
	entries []Entry
}

// DefaultPath returns where the tools keep their database: $CONVIR_TUNING_DB, or a file in the user's cache folder.
func DefaultPath() (string, error) {
	if path := os.Getenv("CONVIR_TUNING_DB"); path != "" {
		return path, nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "convir", "tuning.tsv"), err
}

// Open reads the database at path, which need not exist yet. Rows that cannot be read are passed over, and the first few reported to warn.
func Open(path string, warn func(error)) (*Database, error) {
	text, err := readIfAny(path)
	return &Database{path: path, entries: parse(path, text, warn)}, err
}

func readIfAny(path string) (string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

func parse(name, text string, warn func(error)) []Entry {
	const mostWarnings = 5
	var entries []Entry
	bad := 0
	for i, line := range strings.Split(text, "\n") {
		// A file that lacked its last newline leaves the next file's header on the end of a row.
		line, _, _ = strings.Cut(line, "# version")
		line = strings.TrimSpace(strings.ReplaceAll(line, "\uFEFF", ""))
		if line == "" || line[0] == '#' {
			continue
		}
		if entry, err := parseRow(line); err == nil {
			entries = append(entries, entry)
		} else if bad++; bad <= mostWarnings {
			warn(fmt.Errorf("%s:%d:1: warning: row passed over: %w", name, i+1, err))
		}
	}
	if bad > mostWarnings {
		warn(fmt.Errorf("%s: warning: %d more rows passed over", name, bad-mostWarnings))
	}
	return entries
}

func parseRow(line string) (Entry, error) {
	fields := strings.Split(line, "\t")
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	if fields[0] != strconv.Itoa(formatVersion) {
		return Entry{}, fmt.Errorf("it begins with %.20q, but this release reads rows of version %d", fields[0], formatVersion)
	}
	if len(fields) != columns {
		return Entry{}, fmt.Errorf("it has %d tab-separated fields, but needs %d", len(fields), columns)
	}
	units, err1 := strconv.Atoi(fields[2])
	tuned, err2 := strconv.ParseFloat(fields[5], 64)
	untuned, err3 := strconv.ParseFloat(fields[6], 64)
	if errors.Join(err1, err2, err3) != nil {
		return Entry{}, errors.New("its units and times must be numbers")
	}
	return Entry{Key{fields[1], units, fields[3]}, fields[4], tuned, untuned}, nil
}

func (e Entry) row() string {
	return fmt.Sprintf("%d\t%s\t%d\t%s\t%s\t%.2f\t%.2f\n", formatVersion, e.Arch, e.Units, e.Problem, e.PerfConfig, e.Microseconds, e.DefaultMicroseconds)
}

// Plans returns the lookup that the compiler consults. It gives "" for a
// problem that has not been tuned. With units of 0, any device of that arch will do.
func (db *Database) Plans(arch string, units int) func(problem string) string {
	return func(problem string) string {
		db.mutex.Lock()
		defer db.mutex.Unlock()
		for i := len(db.entries) - 1; i >= 0; i-- {
			if e := db.entries[i]; e.Problem == problem && e.Arch == arch && (e.Units == units || units == 0) {
				return e.PerfConfig
			}
		}
		return ""
	}
}

// Save adds an entry. The file is replaced whole under a lock, so neither a
// crash nor another writer can cost it a row.
func (db *Database) Save(e Entry) error {
	if strings.ContainsAny(e.Arch+e.Problem+e.PerfConfig, "\t\r\n#") {
		return fmt.Errorf("cannot store %q: a tab, a line break or # would spoil its row", e.row())
	}
	db.mutex.Lock()
	defer db.mutex.Unlock()
	db.entries = append(db.entries, e)
	if db.path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(db.path), 0o777); err != nil {
		return err
	}
	lock := flock.New(db.path + ".lock")
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", db.path, err)
	}
	defer lock.Close()
	text, err := readIfAny(db.path)
	switch {
	case err != nil:
		return err
	case text == "":
		text = header
	case !strings.HasSuffix(text, "\n"):
		text += "\n"
	}
	return atomicfile.WriteBytes(db.path, []byte(text+e.row()))
}
