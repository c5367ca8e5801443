package amdsim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convir/convir/codegen/internal/amdobj"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one that says %q", err, want)
	}
}

func wantFault(t *testing.T, p *Program, d Dispatch, in []byte, want string) {
	t.Helper()
	_, _, err := launch(t.Context(), p, d, in, len(in))
	wantError(t, err, want)
}

func TestEveryTargetIsModelled(t *testing.T) {
	for _, arch := range amdTargets() {
		must(chipNamed(arch))(t)
	}
	_, err := chipNamed("gfx803")
	wantError(t, err, `does not model "gfx803"; it models gfx1030,`)
}

func TestFaults(t *testing.T) {
	const overwrite = barrier + `
  %again = load volatile i32, ptr addrspace(3) @lds
  store volatile i32 %id, ptr addrspace(3) %mine`
	const stillReading = barrier + "%early = load volatile i32, ptr addrspace(3) %mine" + bareBarrier
	onChips(t, []string{"gfx942", "gfx1100", "gfx1201"}, func(t *testing.T, arch string) {
		program := build(t, arch, sharedArray+
			reverseThroughLDS("good", "i32", 4, barrier)+
			reverseThroughLDS("unfenced", "i32", 4, bareBarrier)+
			reverseThroughLDS("reading", "i32", 4, stillReading)+
			reverseThroughLDS("unordered", "i32", 4, "\nfence syncscope(\"workgroup\") seq_cst\n")+
			reverseThroughLDS("overwritten", "i32", 4, overwrite)+
			kernelText("wraps", bufferOver(arch, "%in", 64)+`
  %offset = or i32 %id, -1
  %x = call i32 asm sideeffect "`+pick(arch < "gfx2" && arch != "gfx1030", "buffer_load_b32", "buffer_load_dword")+` $0, $1, $2, `+
				pick(arch >= "gfx12" && arch < "gfx2", "null", "0")+` offen offset:5", "=v,v,s"(i32 %offset, <4 x i32> %buffer)`)+
			kernelText("kernarg", `
  %segment = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %address = ptrtoint ptr addrspace(4) %segment to i64
  %global = inttoptr i64 %address to ptr addrspace(1)
  store volatile i32 0, ptr addrspace(1) %global`))
		wantFault(t, program, oneBlock("good", 128), counting(510), "outside every allocation (at offset 508 of the nearest, which has 510 bytes)")
		wantFault(t, program, oneBlock("good", 129), counting(1024), "4 bytes at -4 are outside the 4096 bytes of LDS")
		wantFault(t, program, oneBlock("unordered", 128), counting(512), "LDS race")
		wantFault(t, program, oneBlock("overwritten", 128), counting(512), "LDS race")
		wantFault(t, program, oneBlock("wraps", 1), counting(64), "wraps around")
		wantFault(t, program, oneBlock("kernarg", 1), nil, "read-only")
		// Older chips wait for everything at a barrier by themselves.
		if !slices.Contains([]string{"gfx900", "gfx906", "gfx908"}, arch) {
			wantFault(t, program, oneBlock("unfenced", 128), counting(512), "unfenced barrier")
			wantFault(t, program, oneBlock("reading", 128), counting(512), "unfenced barrier")
		}
	})
}

// Every wait for a load that LLVM puts in a simple kernel is needed, so the simulator must miss each one.
func TestMissingWaits(t *testing.T) {
	onChips(t, []string{"gfx942", "gfx1201"}, func(t *testing.T, arch string) {
		program := build(t, arch, sharedArray+reverseThroughLDS("k", "i32", 4, barrier))
		k, missed := program.kernels["k"], 0
		for i, line := range k.listing {
			if saved := k.code[i]; strings.HasPrefix(line.Mnemonic, "s_wait") && len(saved.steps) > 0 {
				k.code[i] = instruction{}
				if _, _, err := launch(t.Context(), program, oneBlock("k", 128), counting(512), 512); err != nil {
					wantError(t, err, pick(missed == 2, "unfenced barrier", "without waiting for"))
					missed++
				}
				k.code[i] = saved
			}
		}
		// They are for the arguments, the global load, the LDS store and the LDS load.
		if missed != 4 {
			t.Errorf("%d waits were missed, want 4", missed)
		}
	})
}

func TestFullCounterStandsInForAWait(t *testing.T) {
	for later, want := range map[int]bool{62: true, 63: false} {
		w := &wave{workgroup: &workgroup{kernel: &kernel{chip: must(chipNamed("gfx942"))(t)}}}
		first := w.issue(vectorQueue, nil)
		for range later {
			w.issue(vectorQueue, nil)
		}
		if got := w.waits.pending(first); got != want {
			t.Errorf("with %d loads behind it, the first is pending: %t, want %t", later, got, want)
		}
	}
}

func TestBadLaunches(t *testing.T) {
	program := build(t, "gfx942", kernelText("k", ""))
	for want, change := range map[string]func(*Dispatch){
		`no kernel "other"`:           func(d *Dispatch) { d.Kernel = "other" },
		"outside 1 to 256 work-items": func(d *Dispatch) { d.Block = [3]int{64, 5, 1} },
		"is empty":                    func(d *Dispatch) { d.Grid[1] = 0 },
		"2^32 work-items":             func(d *Dispatch) { d.Grid[0] = 1 << 26 },
		"do not fit in 65536":         func(d *Dispatch) { d.Shared = 65537 },
		"takes 16 bytes of arguments": func(d *Dispatch) { d.Args = make([]byte, 1024) },
	} {
		d := oneBlock("k", 64)
		change(&d)
		wantFault(t, program, d, nil, want)
	}
}

func TestRunawayKernelStops(t *testing.T) {
	program := build(t, "gfx942", kernelText("k", "br label %loop\nloop:\nstore volatile i8 0, ptr addrspace(1) %out\nbr label %loop\nnever:"))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, _, err := launch(ctx, program, oneBlock("k", 64), nil, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

// assemble makes a program of lines as llvm-objdump would print them.
func assemble(arch string, lines ...string) (*Program, error) {
	var text strings.Builder
	for i, line := range append(lines, "s_endpgm") {
		fmt.Fprintf(&text, "\t%s // %X: 0\n", line, 4*i)
	}
	chip, err := chipNamed(arch)
	if err != nil {
		return nil, err
	}
	k := &kernel{chip: chip, image: make([]byte, 4*len(lines)+4), Kernel: &amdobj.Kernel{
		Metadata:   amdobj.Metadata{Name: "k", Wave: pick(chip.generation == 9, 64, 32), MaxBlock: 64, KernargBytes: 16, LDSBytes: 64},
		Descriptor: amdobj.Descriptor{Rsrc1: 0xf0 << 12},
	}}
	return &Program{map[string]*kernel{"k": k}}, k.decode(amdobj.ParseListing(text.String()))
}

var refusals = map[string]string{
	"v_cubeid_f32 v0, v1, v2, v3":                                    "`v_cubeid_f32 v0, v1, v2, v3` at k+0x0: unknown instruction v_cubeid_f32",
	"global_atomic_add v0, v1, s[0:1]":                               "unknown instruction global_atomic_add",
	"v_add_f32_e64 v0, v1, v2 mul:2":                                 "unknown modifier mul",
	"v_and_b32_e64 v0, v1, v2 clamp":                                 "unknown modifier clamp",
	"buffer_load_dword v0, v1, s[0:3], 0 offen lds":                  "unknown modifier lds",
	"v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3] blgp:1":  "unknown modifier blgp",
	"v_mfma_f32_16x16x16_f16 a[0:15], v[0:1], v[2:3], 0":             "an operand has 16 registers, not 4",
	"v_mov_b32_e32 v0, src_shared_base":                              "unknown operand src_shared_base",
	"v_mov_b32_e32 v256, 0":                                          "unknown operand v256",
	"s_branch 100":                                                   "no instruction of the kernel",
	"s_waitcnt newcnt(0)":                                            "unknown counter newcnt",
	"v_mov_b32_sdwa v0, v1 dst_sel:NIBBLE_0 dst_unused:UNUSED_PAD":   "unknown modifier dst_sel:NIBBLE_0",
	"v_dual_mov_b32 v0, v1 :: v_dual_cubeid_f32 v1, v2, v3":          "unknown instruction v_dual_cubeid_f32",
	"v_mov_b32_dpp v0, v1 row_teleport:1 row_mask:0xf bank_mask:0xf": "unknown modifier row_teleport",
}

func TestRefusals(t *testing.T) {
	for line, want := range refusals {
		_, err := assemble("gfx942", line)
		wantError(t, err, want)
	}
}

// FuzzInstruction checks that any line is either refused or runs without a panic.
func FuzzInstruction(f *testing.F) {
	for line := range refusals {
		f.Add(line, false)
	}
	for _, line := range []string{
		"v_fma_mixhi_f16 v5, -v1, |v3|, 1.0 op_sel:[1,1,1] op_sel_hi:[1,1,1]", "v_pk_fma_f32 v[0:1], s[0:1], v[2:3], 1.0 neg_lo:[0,1,0]",
		"v_add_u16_sdwa v1, sext(v3), v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_1 src1_sel:DWORD",
		"v_mad_u64_u32 v[0:1], null, v2, 0x1234, s[2:3]", "v_cmpx_lt_i16_e64 v0.h, v1.l", "v_dual_fmac_f32 v0, v1, v2 :: v_dual_mov_b32 v1, v0",
		"ds_load_2addr_b64 v[0:3], v4 offset1:8", "ds_swizzle_b32 v1, v1 offset:swizzle(SWAP,1)", "s_load_b96 s[0:2], s[4:5], -0x8",
		"v_mov_b32_dpp v1, v2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1", "s_wait_loadcnt_dscnt 0x100", "s_addk_i32 s0, 0xffff",
		"v_wmma_i32_16x16x16_iu8 v[0:7], v[8:9], v[10:11], 0 neg_lo:[1,1,0]", "s_and_saveexec_b32 s0, vcc_lo", "scratch_store_b8 off, v0, s1",
	} {
		f.Add(line, true)
	}
	f.Fuzz(func(t *testing.T, line string, rdna bool) {
		if program, err := assemble(pick(rdna, "gfx1201", "gfx942"), strings.NewReplacer("//", "", "\n", "").Replace(line)); err == nil {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			_, _, _ = launch(ctx, program, oneBlock("k", 64), nil, 0)
		}
	})
}
