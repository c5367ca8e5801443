package rocm

import "testing"

func TestCRandMatchesGlibc(t *testing.T) {
	// The first three numbers and the thousandth, as printed by a C program.
	for seed, want := range map[uint32][4]int{
		1:          {1804289383, 846930886, 1681692777, 1143565421},
		42:         {71876166, 708592740, 1483128881, 896784309},
		4000000000: {1111130805, 1380198982, 1306113867, 1372359437},
	} {
		random := newCRand(seed)
		var got [4]int
		for i := range 1000 {
			got[min(i, 3)] = random.next()
		}
		if got != want {
			t.Errorf("seed %d gives %v, want %v", seed, got, want)
		}
	}
}
