package web

import "raftlist/fsm/block"

func (s series) blocks(usage block.Usage) {
	s.gauge("blocks_stored_bytes", "The blocks that this node keeps on disk.", float64(usage.StoredBytes))
	s.gauge("blocks_file_bytes", "The files that hold those blocks.", float64(usage.FileBytes))
	s.counter("blocks_written_bytes_total", "Bytes written to those files.", float64(usage.WrittenBytes))
	s.counter("blocks_read_bytes_total", "Bytes read from those files.", float64(usage.ReadBytes))
	s.counter("blocks_write_waits_total", "Writes of a block that waited because the disk was behind.", float64(usage.WriteWaits))
	s.counter("blocks_read_waits_total", "Reads of a block that had not been read ahead.", float64(usage.ReadWaits))
}
