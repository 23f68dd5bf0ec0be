package hraft

import (
	"testing"
	"time"
)

func (r *race) catchUp() {
	for began := time.Now(); r.stored < r.last; r.run(step) {
		if time.Since(began) > 10*time.Minute {
			r.t.Fatalf("it is at entry %d of %d, after %d installs", r.stored, r.last, r.installs)
		}
	}
}

func TestTheLogIsHeldForAnAbsentFollowerUpToAShareOfTheBlocks(t *testing.T) {
	const blockBytes = 10 << 30
	for away, installs := range map[time.Duration]int{10 * time.Second: 0, 20 * time.Second: 1} {
		runRace(t, 3, func(r *race) {
			r.log.progress.setBlockBytes(blockBytes)
			r.run(time.Second)
			if paused := r.goAway(away); paused > 0 || r.peak > blockBytes/absentShare/mib {
				t.Errorf("away for %v: pauses of %v, and %d MiB held", away, paused, r.peak)
			}
			if r.catchUp(); r.installs != installs {
				t.Errorf("away for %v: %d installs", away, r.installs)
			}
		})
	}
}

func TestALongInstallIsNotRepeatedThoughTheDiskIsSmallerThanTheBlocks(t *testing.T) {
	runRace(t, 1, func(r *race) {
		r.log.progress.setBlockBytes(10 << 30)
		r.free, r.installTime = 4<<30, 100*time.Second
		r.goAway(8 * time.Second)
		if r.catchUp(); r.installs != 1 {
			t.Errorf("%d installs", r.installs)
		}
	})
}
