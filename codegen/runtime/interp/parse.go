package interp

import (
	"errors"

	"github.com/convir/convir/ir"
)

func parse([]byte) (*ir.Op, error) { return nil, errors.New("the interpreter cannot read IR text yet") }
