package disk

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
)

// The ways in which a file that can be read may be wrong.
var (
	ErrChecksum   = errors.New("checksum mismatch")
	ErrRolledBack = errors.New("it is older than what this node last saved")
)

// Checksum continues a CRC-32C, which starts at 0.
func Checksum(sum uint32, data []byte) uint32 {
	// The standard library builds this table once and returns the same one.
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// Seal returns body followed by a line holding its checksum in hexadecimal.
func Seal(body []byte) []byte {
	return fmt.Appendf(nil, "%s\n%08x\n", body, Checksum(0, body))
}

// Unseal checks and strips what Seal added.
func Unseal(sealed []byte) ([]byte, error) {
	body := sealed[:max(0, len(sealed)-len("\n00000000\n"))]
	if !bytes.Equal(Seal(body), sealed) {
		return nil, ErrChecksum
	}
	return body, nil
}

// ReadSealed returns the checked body of a sealed file.
func ReadSealed(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Unseal(content)
}
