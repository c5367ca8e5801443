package target

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"
)

func hostTargets() []Target {
	row := func(name, triple, llvmCPU string, registers, vectorBytes int) Target {
		// Nominal rates: two FMA pipes a core at 3 GHz.
		flops := float64(runtime.NumCPU()*vectorBytes) * 3e9
		return Target{
			Name: name, Vendor: Host, Triple: triple, CPU: llvmCPU,
			Wave: 1, Units: runtime.NumCPU(), SharedBytes: coreCacheBytes(), Registers: registers, VectorBytes: vectorBytes,
			MatrixFLOPs: flops, VectorFLOPs: flops, MemoryBytes: 40e9,
		}
	}
	const x86, arm = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
	return []Target{
		row("x86-64-v3", x86, "x86-64-v3", 16, 32),
		row("x86-64-v4", x86, "x86-64-v4", 32, 64),
		row("aarch64", arm, "generic", 32, 16),
	}
}

// coreCacheBytes returns the size of this processor's second-level cache, or a usual one where the system does not tell.
var coreCacheBytes = sync.OnceValue(func() int {
	const usual, least = 1 << 20, 256 << 10
	text, _ := os.ReadFile("/sys/devices/system/cpu/cpu0/cache/index2/size")
	var kib int
	if _, err := fmt.Sscanf(string(text), "%dK", &kib); err != nil {
		return usual
	}
	return max(kib<<10, least)
})

func hostName() string {
	switch {
	case runtime.GOARCH == "arm64":
		return "aarch64"
	case cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL:
		return "x86-64-v4"
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA:
		return "x86-64-v3"
	}
	return runtime.GOARCH + " without AVX2"
}
