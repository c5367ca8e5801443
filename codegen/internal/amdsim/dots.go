package amdsim

func (t table) defineDots() {
	for name, k := range map[string][2]kind{"f32_f16": {f16, f16x2}, "f32_bf16": {bf16, bf16x2}} {
		part, pair := k[0], k[1]
		t.define("dot2_"+name, f32, func(a, b, c uint64) uint64 {
			return f32.round(part.float(a&0xffff)*part.float(b&0xffff) + part.float(a>>16)*part.float(b>>16) + single(c))
		}, pair, pair, f32)
		t.accumulating("dot2c_"+name, "dot2_"+name)
		t.alias("dot2c_"+name, "dot2acc_"+name)
	}
	for _, dot := range []struct {
		terms, signed, unsigned string
		width                   int
	}{{"dot2", "_i32_i16", "_u32_u16", 16}, {"dot4", "_i32_i8", "_u32_u8", 8}, {"dot8", "_i32_i4", "_u32_u4", 4}} {
		t[dot.terms+dot.signed] = integerDot(i32, i32, i32, dot.width)
		t[dot.terms+dot.unsigned] = integerDot(u32, u32, u32, dot.width)
		t.accumulating(dot.terms+"c"+dot.signed, dot.terms+dot.signed)
	}
}

// integerDot returns the operation that adds the products of two registers' fields to a third.
func integerDot(result, left, right kind, width int) *operation {
	sum := func(a, b, c uint64) uint64 {
		total := uint64(result.int(c))
		for at := 0; at < 32; at += width {
			total += left.field(a, at, width) * right.field(b, at, width)
		}
		return total
	}
	return &operation{result: result, args: []kind{left, right, result}, value: sum,
		clamped: func(a, b, c uint64) uint64 { return result.saturate(int64(sum(a, b, c))) }}
}

// signs takes the modifier that says which arguments of an iu8 instruction are signed.
func (d *decoder) signs() (left, right kind) {
	signed, kinds := d.list("neg_lo"), [2]kind{u32, i32}
	return kinds[item(signed, 0, 0)&1], kinds[item(signed, 1, 0)&1]
}
