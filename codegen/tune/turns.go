package tune

import "sync"

// turns lets trials take turns between working and timing. Any number may
// compile and verify at once. Once all have stopped, those that wait are timed
// one after another, and only then do they go back to work: a busy host
// delays launches, and so would show in the times.
type turns struct {
	mutex           sync.Mutex
	changed         sync.Cond
	working, queued int
	quiet           bool
	turn            sync.Mutex
}

func newTurns() *turns {
	t := &turns{}
	t.changed.L = &t.mutex
	return t
}

// await waits until the host is quiet or not, as wanted. The caller holds the mutex.
func (t *turns) await(quiet bool) {
	t.settle()
	for t.quiet != quiet {
		t.changed.Wait()
	}
}

func (t *turns) settle() {
	t.quiet = t.working == 0 && t.queued > 0
	t.changed.Broadcast()
}

// enter counts the caller as working, until it calls leave.
func (t *turns) enter() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.await(false)
	t.working++
}

func (t *turns) leave() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.working--
	t.settle()
}

// alone runs do while nobody works. The caller has entered.
func (t *turns) alone(do func()) {
	t.mutex.Lock()
	t.working, t.queued = t.working-1, t.queued+1
	t.await(true)
	t.mutex.Unlock()

	t.turn.Lock()
	do()
	t.turn.Unlock()

	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.queued--
	t.await(false)
	t.working++
}
