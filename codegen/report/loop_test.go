package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/codegen/internal/amdobj"
)

// listing gives each line one word, so that a branch counts lines from the one after it.
func listing(lines ...string) amdobj.Listing {
	var text strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&text, "\t%s // %012X: 00000000\n", line, 4*i)
	}
	return amdobj.ParseListing(text.String())
}

const mfma = "v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[0:15]"

func TestMainLoop(t *testing.T) {
	got := mainLoop(listing(
		"global_load_dword v0, v[0:1], off",
		"v_rcp_f32_e32 v1, v1", // the outer loop starts here
		"s_branch 2",
		"ds_write_b128 v2, v[20:23]", // the inner loop's last block lies before its first
		"s_cbranch_scc0 9",
		"s_waitcnt lgkmcnt(0)",
		"s_barrier",
		"buffer_load_dwordx4 v[20:23], v3, s[0:3], 0 offen",
		"ds_read2_b64 v[16:19], v4 offset1:4",
		mfma,
		mfma,
		"v_mul_hi_u32 v5, v5, v6",
		"s_add_i32 s4, s4, 1",
		"s_branch 65525",
		mfma,
		"global_store_short v[0:1], v2, off",
		"s_cbranch_vccnz 65520",
		"s_endpgm",
	))
	want := &Mix{
		Instructions: 11, Matrix: 2, VectorALU: 1, ScalarALU: 1, Dividing: 1, Waits: 1, Barriers: 1,
		GlobalLoads: Widths{16: 1}, GlobalStores: Widths{}, LDSReads: Widths{8: 1}, LDSWrites: Widths{16: 1},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBackwardBranchIsNoLoop(t *testing.T) {
	if got := mainLoop(listing("s_branch 1", "s_endpgm", mfma, "s_branch 65533")); got != nil {
		t.Errorf("found the loop %+v", got)
	}
}
