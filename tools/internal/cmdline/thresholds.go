package cmdline

import (
	"errors"
	"flag"
	"strconv"
)

// DefineThresholds defines rocMLIR's three verification flags. Each leaves its limit nil unless it is given.
func DefineThresholds(flags *flag.FlagSet, rms, abs, rel **float64) {
	define := func(name, what string, limit **float64) {
		flags.Func(name, "verify as rocMLIR does, with this `limit` on "+what, func(text string) error {
			value, err := strconv.ParseFloat(text, 64)
			if *limit = &value; err != nil || !(value >= 0) {
				return errors.New("must be a number that is not negative")
			}
			return nil
		})
	}
	define("RMS_threshold", "the RMS difference", rms)
	define("absDiff_threshold", "each absolute difference", abs)
	define("relDiff_threshold", "each relative difference", rel)
}
