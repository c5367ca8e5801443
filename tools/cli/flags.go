package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/tools/internal/cmdline"
)

// choice defines a flag that takes one of some words. The first is the default; "" is none. %s in usage lists them.
func choice(flags *flag.FlagSet, name, usage string, words ...string) *string {
	value, listed := words[0], strings.TrimPrefix(strings.Join(words, ", "), ", ")
	if value != "" {
		usage += " (default " + value + ")"
	}
	flags.Func(name, strings.ReplaceAll(usage, "%s", listed), func(word string) error {
		if value = word; !slices.Contains(words, word) {
			return fmt.Errorf("must be one of %s", listed)
		}
		return nil
	})
	return &value
}

// pattern defines a flag that takes a regular expression.
func pattern(flags *flag.FlagSet, value **regexp.Regexp, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*value, err = regexp.Compile(text)
		return err
	})
}

// duration defines a flag that takes a time.
func duration(flags *flag.FlagSet, value *time.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		if *value, err = time.ParseDuration(text); err != nil || *value < 0 {
			return errors.New("must be a time with its unit, such as 500ms, 30s or 2m")
		}
		return nil
	})
}

// count defines a flag that takes a whole number from 1.
func count(flags *flag.FlagSet, value *int, name, usage string) {
	const most = 1 << 16
	flags.Func(name, usage, func(text string) (err error) {
		if *value, err = strconv.Atoi(text); err != nil || *value < 1 || *value > most {
			return fmt.Errorf("must be a number from 1 to %d", most)
		}
		return nil
	})
}

// repeated defines a flag that may be given many times.
func repeated(flags *flag.FlagSet, name, usage string) *[]string {
	var values []string
	flags.Func(name, usage, func(value string) error {
		values = append(values, value)
		return nil
	})
	return &values
}

// deviceFlags choose a device.
type deviceFlags struct {
	name    string
	threads int
}

func (d *deviceFlags) define(all *flagSet) {
	flags := all.section("Device")
	flags.StringVar(&d.name, "device", "", "the `name`: "+devices.Names+" (default: the first that works)")
	count(flags, &d.threads, "threads", "the `number` of threads for cpu and interp (default: $CONVIR_THREADS, or all)")
}

// open opens the device, and says which if none was named. The default is the first that the inputs' code was, or can be, compiled for.
func (d *deviceFlags) open(ctx context.Context, c *console, inputs []input) (runtime.Device, error) {
	var (
		built   = slices.IndexFunc(inputs, func(in input) bool { return in.builtFor() != "" })
		unready error
	)
	device, err := devices.Options{Threads: d.threads, Accept: func(info runtime.Info) error {
		if built >= 0 && inputs[built].builtFor() != info.Arch {
			return errors.New("it has another architecture")
		}
		if built >= 0 && inputs[built].Program != nil {
			return nil
		}
		err := build.Ready(ctx, info)
		if err != nil && unready == nil {
			unready = fmt.Errorf("nothing can be compiled for %s: %w", info.Name, err)
		}
		return err
	}}.Open(d.name)
	switch {
	case errors.Is(err, devices.ErrBadName):
		return nil, cmdline.Usagef("%v", err)
	case d.name != "":
	case err != nil && built >= 0:
		return nil, cmp.Or(unready, noDeviceFor(inputs[built].builtFor()))
	case err == nil && unready != nil:
		c.notef("using device %s (%s), since %v", device.Info().Name, device.Info().Product, unready)
	case err == nil:
		c.notef("using device %s (%s)", device.Info().Name, device.Info().Product)
	}
	return device, err
}

func noDeviceFor(arch string) error {
	chip, _ := target.Lookup(arch)
	remedy := "'convir devices' lists those there are"
	if chip.Vendor == target.AMD && chip.Name != "" {
		remedy = "--device sim:" + arch + " simulates one"
	}
	return fmt.Errorf("the kernels were compiled for %s, and no device here is one; %s", arch, remedy)
}

// planFlags rule how contractions are planned.
type planFlags struct {
	perfConfig, database string
	constants            []int
}

func (p *planFlags) define(all *flagSet) {
	flags := all.section("Plans")
	flags.StringVar(&p.perfConfig, "perf_config", "", "force this `plan` on every contraction")
	flags.StringVar(&p.database, "tuning-db", "", "the tuning database's `file`, or none (default: $CONVIR_TUNING_DB, or tuning.tsv in the cache folder)")
	flags.Func("constant", "the arguments that never change, and so may be packed once: a `list` such as 0,2, or none", func(list string) error {
		if p.constants = []int{}; list == "none" {
			return nil
		}
		for word := range strings.SplitSeq(list, ",") {
			position, err := strconv.ParseUint(word, 10, 16)
			if err != nil {
				return errors.New("must be numbers from 0, joined by commas")
			}
			p.constants = append(p.constants, int(position))
		}
		return nil
	})
}

// apply completes the options for a target, and returns the database that they consult, and its path.
func (p *planFlags) apply(c *console, options *build.Options) (db *tune.Database, path string, err error) {
	if db, path = (&tune.Database{}), p.database; path == "" {
		if path, err = tune.DefaultPath(); err != nil {
			path = "none" // there is no home folder
		}
	}
	if path != "none" {
		if db, err = tune.Open(path, c.warn); err != nil {
			return nil, "", fmt.Errorf("cannot read the tuning database: %w", err)
		}
	}
	options.PerfConfig, options.Constants, options.Plans = p.perfConfig, p.constants, db.Plans(options.Arch, options.Units)
	return db, path, nil
}

// checkFlags rule the random arguments and the comparison of results.
type checkFlags struct {
	seed       uint64
	thresholds verify.Thresholds
}

func (k *checkFlags) define(all *flagSet) {
	flags := all.section("Verification")
	flags.Uint64Var(&k.seed, "seed", 1, "the `number` that the random arguments follow from")
	cmdline.DefineThresholds(flags, &k.thresholds.RMS, &k.thresholds.Abs, &k.thresholds.Rel)
}
