package ir

import "errors"

// Module is the op that holds functions and other modules.
type Module struct{ *Op }

// ModuleOp defines builtin.module.
var ModuleOp = Define[Module](OpDef{
	Name:       "builtin.module",
	Doc:        "Holds functions and other modules, each under its own name.",
	Example:    "module @kernels {\n}",
	Traits:     Isolated | SymbolTable | NoTerminator | SingleBlock,
	Regions:    1,
	Properties: []string{SymbolName, "sym_visibility"},
})

// NewModule returns an empty module.
func NewModule(at Location) Module {
	return Module{NewOp(ModuleOp, at, State{Regions: []*Region{NewRegion(NewBlock())}})}
}

// Verify checks that the module has a body without arguments.
func (m Module) Verify() error {
	if m.Body() == nil || m.Body().NumArgs() > 0 {
		return errors.New("needs one block, without arguments")
	}
	return nil
}
