//go:build !linux

package atomicfile

import "os"

func createDraft(name string) (draft *os.File, giveName func() error, err error) {
	return createNamed(name)
}
