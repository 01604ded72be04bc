package jobs

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// Whatever steps and compiles do, the budget holds, all of them finish, and every slot comes back.
func TestBudgetHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const memory = 10
		size := rapid.IntRange(1, 4).Draw(t, "jobs")
		type plan struct {
			need     Need
			compiles []int // each one's time; a negative one waits for another step instead
		}
		var plans []plan
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			need := Need{Memory: rapid.Int64Range(0, memory+2).Draw(t, "memory"), Urgency: float64(rapid.IntRange(0, 3).Draw(t, "urgency"))}
			plans = append(plans, plan{need, rapid.SliceOfN(rapid.IntRange(-3, 5), 0, 5).Draw(t, "compiles")})
		}
		pool := NewPool(size, memory)
		var running, held atomic.Int64
		var overdrawn atomic.Bool
		work := func(need Need, ticks int) {
			jobs, bytes := running.Add(1), held.Add(need.Memory)
			overdrawn.CompareAndSwap(false, jobs > int64(size) || bytes > memory && bytes > need.Memory)
			time.Sleep(time.Duration(ticks) * time.Microsecond)
			held.Add(-need.Memory)
			running.Add(-1)
		}
		var steps sync.WaitGroup
		for _, p := range plans {
			steps.Go(func() {
				lease, _ := pool.Start(context.Background(), p.need)
				defer lease.End()
				work(p.need, 1)
				var compiles sync.WaitGroup
				for _, ticks := range p.compiles {
					compiles.Go(func() {
						if ticks < 0 {
							_ = lease.Idle(context.Background(), func() { time.Sleep(time.Duration(-ticks) * time.Microsecond) })
						} else {
							_ = lease.Job(context.Background(), func() { work(p.need, ticks) })
						}
					})
				}
				compiles.Wait()
			})
		}
		steps.Wait()
		if overdrawn.Load() || pool.free != size || pool.freeMemory != memory {
			t.Fatalf("overdrawn: %v; %d of %d slots and %d bytes came back", overdrawn.Load(), pool.free, size, pool.freeMemory)
		}
	})
}

func TestLongestPathStartsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(1, 1)
		first, _ := pool.Start(t.Context(), Need{})
		order := make(chan float64, 3)
		for _, urgency := range []float64{1, 3, 2} {
			go func() {
				lease, _ := pool.Start(t.Context(), Need{Urgency: urgency})
				order <- urgency
				lease.End()
			}()
		}
		synctest.Wait()
		first.End()
		if got := [3]float64{<-order, <-order, <-order}; got != [3]float64{3, 2, 1} {
			t.Errorf("started in the order %v", got)
		}
	})
}

func TestWaitingStepLendsItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(1, 1)
		waiting, _ := pool.Start(t.Context(), Need{})
		// If the slot were not lent, this would wait for ever, which synctest reports.
		err := waiting.Idle(t.Context(), func() {
			other, _ := pool.Start(t.Context(), Need{})
			other.End()
		})
		if err != nil || pool.free != 0 {
			t.Errorf("the step did not get its slot back: %v", err)
		}
	})
}
