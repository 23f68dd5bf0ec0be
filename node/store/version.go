package store

import "raftlist/fsm/entry"

// Version returns Identity().Version. It never waits for the disk.
func (d *Dir) Version() entry.Version { return d.identity.version() }

// RaiseVersion records that the cluster has at least a version.
func (d *Dir) RaiseVersion(version entry.Version) error {
	if version <= d.Version() {
		return nil
	}
	d.logger.Info("the cluster's version has risen; older releases are turned away from now on", "version", version)
	return d.identity.update(func(record *identityRecord) { record.Format = max(record.Format, version) })
}
