package traffic

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStallCountsAgainstEveryRequestThatItDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Second)
		defer cancel()
		sent, delayed := 0, 0
		err := AtRandomMoments(ctx, func(from time.Time) error {
			if sent++; sent == 1 {
				time.Sleep(100 * time.Second)
			}
			if time.Since(from) > 0 {
				delayed++
			}
			return nil
		})
		// The margins are over eight standard deviations.
		if err != nil || sent < 3400 || sent > 4600 || delayed < 1600 || delayed > 2400 {
			t.Errorf("sent %d, of which %d were delayed, and got %v; want about 4000 and 2000", sent, delayed, err)
		}
	})
}
