//go:build !linux

package array

func physicalMemory() int { return MaxBytes }
