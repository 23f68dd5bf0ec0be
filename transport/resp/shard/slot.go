package shard

import "bytes"

// Slots is how many hash slots there are.
const Slots = 16384

// Slot returns the hash slot of a key. If the key has a hash tag, as in a{tag}b, only that counts.
func Slot(key []byte) int {
	_, rest, _ := bytes.Cut(key, []byte("{"))
	if tag, _, closed := bytes.Cut(rest, []byte("}")); closed && len(tag) > 0 {
		key = tag
	}
	var crc uint16
	for _, b := range key {
		crc = crc<<8 ^ crcTable[byte(crc>>8)^b]
	}
	return int(crc) % Slots
}

// crcTable is for CRC-16/XMODEM.
var crcTable = func() (table [256]uint16) {
	const polynomial = 0x1021
	for i := range table {
		crc := uint16(i) << 8
		for range 8 {
			crc = crc<<1 ^ polynomial*(crc>>15)
		}
		table[i] = crc
	}
	return table
}()
