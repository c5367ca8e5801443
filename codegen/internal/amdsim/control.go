package amdsim

// hints are the instructions that only affect timing or caches.
var hints = []string{
	"s_nop", "v_nop", "s_code_end", "s_clause", "s_delay_alu", "s_wait_alu", "s_waitcnt_depctr", "s_sleep", "s_setprio",
	"s_inst_prefetch", "s_set_inst_prefetch_distance",
	"buffer_gl0_inv", "buffer_gl1_inv", "buffer_inv", "buffer_invl2", "buffer_wbl2", "buffer_wbinvl1", "buffer_wbinvl1_vol",
	"global_inv", "global_wb",
}

var branchConditions = map[string]func(*wave) bool{
	"branch":         func(*wave) bool { return true },
	"cbranch_scc0":   func(w *wave) bool { return w.s[scc] == 0 },
	"cbranch_scc1":   func(w *wave) bool { return w.s[scc] != 0 },
	"cbranch_vccz":   func(w *wave) bool { return w.mask(vcc) == 0 },
	"cbranch_vccnz":  func(w *wave) bool { return w.mask(vcc) != 0 },
	"cbranch_execz":  func(w *wave) bool { return w.mask(exec) == 0 },
	"cbranch_execnz": func(w *wave) bool { return w.mask(exec) != 0 },
}

// control decodes branches, barriers and the end of a wave.
func (d *decoder) control(name string) bool {
	if taken, ok := branchConditions[name]; ok {
		d.branch(taken)
		return true
	}
	switch name {
	case "endpgm":
		d.emit(func(w *wave) { w.state = ended })
	case "barrier":
		d.emit(func(w *wave) { w.state = atBarrier })
		d.emit((*wave).checkFenced)
	case "barrier_signal":
		d.workgroupBarrier()
		d.emit((*wave).checkFenced)
	case "barrier_wait":
		d.workgroupBarrier()
		d.emit(func(w *wave) { w.state = atBarrier })
	case "getpc_b64":
		to, after := d.scalarResult(d.take(), 2), imageAddress+d.line.Address+4
		d.emit(func(w *wave) { w.setPair(to, after) })
	case "setpc_b64":
		from := d.use(d.registers(scalarRegister, 2))
		d.emit(func(w *wave) { w.jump(w.pair(from) - imageAddress) })
	case "trap":
		d.take()
		d.emit(func(w *wave) { w.fail("the kernel traps") })
	default:
		return false
	}
	return true
}

func (d *decoder) branch(taken func(*wave) bool) {
	d.take()
	address, _ := d.line.Target()
	target, ok := d.listing.Index(address)
	if !ok {
		d.refuse("it branches to %#x, which is no instruction of the kernel", address)
	}
	d.emit(func(w *wave) {
		if taken(w) {
			w.next = target
		}
	})
}

func (w *wave) jump(address uint64) {
	var ok bool
	if w.next, ok = w.listing.Index(address); !ok {
		w.fail("it jumps to %#x, which is no instruction of the kernel", address)
	}
}

func (d *decoder) workgroupBarrier() {
	if int16(d.take().integer) != -1 {
		d.refuse("only the workgroup's barrier, -1, is modelled")
	}
}

// releaseRegisters is the one message that kernels send, just before they end.
const releaseRegisters = "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"
