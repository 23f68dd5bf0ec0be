package commands

// persistence has this node's own figures, which may differ from the others'.
func (r *report) persistence() {
	usage := r.status.Blocks
	r.line("loading:0")
	r.line("blocks_stored:%d", usage.Stored)
	r.line("blocks_stored_bytes:%d", usage.StoredBytes)
	r.line("blocks_file_bytes:%d", usage.FileBytes)
	r.line("total_blocks_sealed:%d", usage.Sealed)
	r.line("total_blocks_deleted:%d", usage.Deleted)
	r.line("total_blocks_written_bytes:%d", usage.WrittenBytes)
	r.line("total_blocks_read_bytes:%d", usage.ReadBytes)
}
