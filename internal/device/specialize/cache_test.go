package specialize

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func get(ctx context.Context, c *Cache[int, int], key int, compile Compiler[int]) (int, error) {
	e, err := c.Get(ctx, func(other int) bool { return other == key }, func() (int, Compiler[int]) { return key, compile })
	if err != nil {
		return 0, err
	}
	defer e.Release()
	return e.Code, nil
}

func giving(code int) Compiler[int] { return func(context.Context) (int, error) { return code, nil } }

// slowly compiles in ten passes of a second each.
func slowly(code int) Compiler[int] {
	return func(ctx context.Context) (int, error) {
		for range 10 {
			if ctx.Err() != nil {
				return 0, ctx.Err()
			}
			time.Sleep(time.Second)
		}
		return code, nil
	}
}

func TestTheLeastRecentlyUsedIsFreedOnceReleased(t *testing.T) {
	var freed []int
	c := &Cache[int, int]{Free: func(code int) { freed = append(freed, code) }}
	held, _ := c.Get(t.Context(), func(int) bool { return false }, func() (int, Compiler[int]) { return -1, giving(-1) })
	for key := range cacheSize + 1 {
		_, _ = get(t.Context(), c, key, giving(key))
		_, _ = get(t.Context(), c, 0, nil)
	}
	held.Release()
	if !slices.Equal(freed, []int{1, -1}) {
		t.Errorf("freed %v", freed)
	}
	c.Clear()
	if len(freed) != cacheSize+2 {
		t.Errorf("in all, freed %v", freed)
	}
}

func TestOnlyLaunchesThatNeedTheCodeWaitForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := &Cache[int, int]{}, time.Now()
		go func() { _, _ = get(t.Context(), c, 1, slowly(10)) }()
		synctest.Wait()
		if code, err := get(t.Context(), c, 2, giving(20)); code != 20 || time.Since(start) > 0 {
			t.Errorf("other code: %d, %v, after %v", code, err, time.Since(start))
		}
		if code, err := get(t.Context(), c, 1, giving(11)); code != 10 {
			t.Errorf("the same code: %d, %v", code, err)
		}
	})
}

func TestCancellingStopsOnlyItsOwnLaunch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := &Cache[int, int]{}, time.Now()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			if _, err := get(ctx, c, 1, slowly(10)); !errors.Is(err, context.Canceled) {
				t.Errorf("the cancelled launch: %v", err)
			}
		}()
		synctest.Wait()
		cancel()
		if code, err := get(t.Context(), c, 1, giving(11)); code != 11 || time.Since(start) > time.Second {
			t.Errorf("the other: %d, %v, after %v", code, err, time.Since(start))
		}
		synctest.Wait()
	})
}

func TestADeadlineEndsTheWaitAndKeepsTheCode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := &Cache[int, int]{}, time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		_, err := get(ctx, c, 1, slowly(10))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Millisecond {
			t.Errorf("%v, after %v", err, time.Since(start))
		}
		if code, err := get(t.Context(), c, 1, giving(11)); code != 10 {
			t.Errorf("the next launch: %d, %v", code, err)
		}
	})
}

func TestAPanicIsAnErrorAndIsNotKept(t *testing.T) {
	c := &Cache[int, int]{Free: func(code int) { t.Errorf("freed %d", code) }}
	_, err := get(t.Context(), c, 1, func(context.Context) (int, error) { panic("a bug") })
	if err == nil || !strings.Contains(err.Error(), "internal error in the compiler: a bug") {
		t.Errorf("got %v", err)
	}
	if code, err := get(t.Context(), c, 1, giving(11)); code != 11 {
		t.Errorf("the next launch: %d, %v", code, err)
	}
}
