package amdsim

import (
	"strings"
)

// Memory instructions take effect at once here. Their latency is modelled only to check
// the code's waits: each takes a ticket from its queue, and a wait retires all but the newest.

type queue uint8

const (
	vectorQueue queue = iota
	ldsQueue
	scalarQueue // returns out of order, so only a wait for zero retires anything
	queueCount
)

// slot is half a register, since a 16-bit load leaves the other half free for use.
type slot uint16

const slotCount = 2 * (scalarCount + vectorCount)

type ticket struct {
	number int
	pc     int32
	queue  queue
}

type waits struct {
	issued, retired [queueCount]int
	loads           [slotCount]ticket // the last one to each slot
	ldsAccess       ticket            // the last one
}

func (t *waits) pending(k ticket) bool { return k.number > t.retired[k.queue] }

// issue queues the present instruction, which will fill the given slots.
func (w *wave) issue(q queue, fills []slot) ticket {
	w.waits.issued[q]++
	if q != scalarQueue { // a full counter stalls the wave until the oldest returns, and LLVM relies on that
		w.waits.retired[q] = max(w.waits.retired[q], w.waits.issued[q]-w.chip.counterLimit(q))
	}
	k := ticket{w.waits.issued[q], int32(w.pc), q}
	for _, s := range fills {
		w.waits.loads[s] = k
	}
	return k
}

func (w *wave) checkArrived(slots []slot) {
	if w.waits.issued == w.waits.retired {
		return
	}
	for _, s := range slots {
		if k := w.waits.loads[s]; w.waits.pending(k) {
			w.fail("it uses a register without waiting for %s", w.describe(int(k.pc)))
			return
		}
	}
}

func (w *wave) checkFenced() {
	if k := w.waits.ldsAccess; w.waits.pending(k) {
		w.fail("unfenced barrier: nothing waits for %s", w.describe(int(k.pc)))
	}
}

// counterQueues gives the queues that each hardware counter counts. Those with none count what needs no checking.
var counterQueues = map[string][]queue{
	"vmcnt": {vectorQueue}, "loadcnt": {vectorQueue},
	"lgkmcnt": {ldsQueue, scalarQueue}, "dscnt": {ldsQueue}, "kmcnt": {scalarQueue},
	"vscnt": nil, "storecnt": nil, "expcnt": nil, "samplecnt": nil, "bvhcnt": nil,
}

// wait decodes the three spellings: `s_waitcnt vmcnt(1) lgkmcnt(0)`,
// `s_waitcnt_vscnt null, 0x1`, and `s_wait_loadcnt_dscnt 0x100` with a byte for each counter.
func (d *decoder) wait(name string, words []string) {
	counters := strings.Split(name, "_")[2:]
	if len(counters) == 0 {
		for _, word := range words {
			counter, count, _ := strings.Cut(strings.TrimSuffix(word, ")"), "(")
			d.waitFor(counter, d.integer(count))
		}
		return
	}
	counts := d.integer(strings.TrimPrefix(strings.Join(words, " "), "null "))
	for i, counter := range counters {
		d.waitFor(counter, counts>>(8*(len(counters)-1-i))&0xff)
	}
}

func (d *decoder) waitFor(counter string, outstanding int) {
	queues, ok := counterQueues[counter]
	if !ok {
		d.refuse("unknown counter %s", counter)
	}
	for _, q := range queues {
		if q != scalarQueue || outstanding == 0 {
			d.emit(func(w *wave) { w.waits.retired[q] = max(w.waits.retired[q], w.waits.issued[q]-outstanding) })
		}
	}
}
