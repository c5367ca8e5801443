package schedule

import (
	"fmt"
	"iter"
	"reflect"
	"strconv"
	"strings"

	"github.com/convir/convir/lower/internal/kernel"
)

// Plan fixes everything about a problem's kernels and their launches.
// It is a struct of ints, each tagged with its name in the perf_config.
type Plan interface {
	// Schedule returns the name of the plan's schedule.
	Schedule() string
	// Estimate predicts the time in seconds, or says why the plan does not apply.
	// It is also the check of a plan that a user typed, so it trusts no field.
	Estimate(*Problem) (float64, error)
	// Build returns the kernels, in order, for a problem that Estimate accepted.
	Build(*Problem) []*kernel.Kernel
}

// Schedule is a family of plans.
type Schedule struct {
	// Blank is a plan of this schedule, whose type is all that matters.
	Blank Plan
	// Propose yields plans worth estimating. They need not apply.
	Propose func(*Problem) iter.Seq[Plan]
}

// MaxPlanValue keeps products of a plan's fields far from overflow.
const MaxPlanValue = 1 << 12

// Format returns a plan's perf_config, such as "gemm:m=64,n=64,k=32".
func Format(plan Plan) string {
	var text strings.Builder
	text.WriteString(plan.Schedule())
	separator := ":"
	for field, value := range reflect.ValueOf(plan).Fields() {
		fmt.Fprintf(&text, "%s%s=%d", separator, field.Tag.Get("plan"), value.Int())
		separator = ","
	}
	return text.String()
}

// Parse reads a perf_config. Every field must be given, once.
func Parse(text string, schedules []Schedule) (Plan, error) {
	name, settings, _ := strings.Cut(text, ":")
	var names []string
	for _, s := range schedules {
		if s.Blank.Schedule() == strings.TrimSpace(name) {
			return parseFields(s.Blank, settings)
		}
		names = append(names, s.Blank.Schedule())
	}
	return nil, fmt.Errorf("there is no schedule %q; the schedules are %s", name, strings.Join(names, ", "))
}

func parseFields(blank Plan, settings string) (Plan, error) {
	plan := reflect.New(reflect.TypeOf(blank)).Elem()
	unset := map[string]reflect.Value{}
	for field, value := range plan.Fields() {
		unset[field.Tag.Get("plan")] = value
	}
	for setting := range strings.FieldsFuncSeq(settings, func(r rune) bool { return r == ',' }) {
		key, text, _ := strings.Cut(setting, "=")
		key = strings.TrimSpace(key)
		field, ok := unset[key]
		if !ok {
			return nil, fmt.Errorf("%q is repeated or unknown; the form is %s", key, Format(blank))
		}
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < 0 || n > MaxPlanValue {
			return nil, fmt.Errorf("%s is %q but must be a number from 0 to %d", key, text, MaxPlanValue)
		}
		field.SetInt(int64(n))
		delete(unset, key)
	}
	if len(unset) > 0 {
		return nil, fmt.Errorf("%d of its fields are missing; the form is %s", len(unset), Format(blank))
	}
	return plan.Interface().(Plan), nil
}
