package devices

import "github.com/convir/convir/codegen/runtime"

func openSim(arch string) (runtime.Device, error) {
	return nil, &runtime.UnavailableError{Device: "sim:" + arch, Reason: "the simulator is not built yet"}
}
