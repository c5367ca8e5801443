package cuda

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// assemble turns PTX into machine code with the CUDA toolkit's ptxas.
// The driver can do the same, but for one module at a time, which leaves a tuner's other cores idle.
func assemble(ptx []byte, capability int) ([]byte, error) {
	ptxas, err := exec.LookPath("ptxas")
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "convir-ptxas-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	arch := fmt.Sprintf("sm_%d", capability)
	if bytes.Contains(ptx, []byte(".target "+arch+"a")) {
		arch += "a"
	}
	source, object := filepath.Join(folder, "in.ptx"), filepath.Join(folder, "out.cubin")
	if err := os.WriteFile(source, ptx, 0o600); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := exec.CommandContext(ctx, ptxas, "-arch", arch, source, "-o", object).Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(object)
}
