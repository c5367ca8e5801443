package native

import (
	"sync"
	"testing"
)

// Goroutines change threads between calls, and must not lose the loader's message on the way.
func TestAbsenceIsReportedFromAnyGoroutine(t *testing.T) {
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for range 2000 {
				if _, err := OpenFirst("/no/library.so"); err == nil || err.Error() != "/no/library.so was not found" {
					t.Errorf("got %q", err)
					return
				}
			}
		})
	}
	group.Wait()
}
