package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// devLayout is what a kept cluster was made with. The nodes remember each
// other's addresses, so they could not form a majority under another layout.
type devLayout struct {
	Nodes int `json:"nodes"`
	Port  int `json:"port"`
}

func lockDevData(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --data", err)
	}
	lock := flock.New(filepath.Join(dir, "dev.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --data", err)
	}
	if !locked {
		return nil, fmt.Errorf("%s is in use by another raftlist dev; stop that one, or choose another folder with --data", dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

// settleLayout checks the flags against the layout saved in the data folder.
// A new folder is tied to its ports only once they prove to be free.
func (c *devCommand) settleLayout() error {
	path := filepath.Join(c.Data, "dev.json")
	wanted := devLayout{Nodes: c.Nodes, Port: c.Port}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := c.checkPorts("choose other ports with --port"); err != nil {
			return err
		}
		if text, err = json.Marshal(wanted); err != nil {
			return err
		}
		return renameio.WriteFile(path, text, 0o600)
	}
	if err != nil {
		return err
	}
	var saved devLayout
	if err := json.Unmarshal(text, &saved); err != nil {
		return fmt.Errorf("%s is damaged (%w); delete it, and start with the --nodes and --port used before", path, err)
	}
	if saved != wanted {
		return fmt.Errorf("the cluster in %s was made with --nodes %d --port %d; give those again, or choose another folder with --data",
			c.Data, saved.Nodes, saved.Port)
	}
	return c.checkPorts("start a new cluster with another --port and --data")
}
