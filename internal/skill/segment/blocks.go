// Package segment is an inverted index in one file that never changes. A query
// reads only the few blocks that it needs, and each has a checksum, so the file
// needs no lock and no flush: a damaged one is noticed, and can be built again.
//
//	header     magic, number of blocks
//	directory  the offset of each block, and of the end
//	block 0    the records
//	then       a block of detail for each record
//	then       buckets of stems with their postings, by the stem's hash
package segment

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

// ErrDamaged is the error of a file that is not as it was written, or that another version wrote.
var ErrDamaged = errors.New("the index is damaged")

// Change magic when the layout changes, or what is put in it: search.Words and search.Stem count too.
const (
	magic      = "assay-index-0001"
	wordSize   = 8
	headerSize = len(magic) + wordSize
	sumSize    = 4
)

var order = binary.LittleEndian

func pack(blocks [][]byte) []byte {
	offset := headerSize + wordSize*(len(blocks)+1)
	data := order.AppendUint64([]byte(magic), uint64(len(blocks)))
	for _, block := range blocks {
		data = order.AppendUint64(data, uint64(offset))
		offset += len(block) + sumSize
	}
	data = order.AppendUint64(append(make([]byte, 0, offset), data...), uint64(offset))
	for i, block := range blocks {
		data = order.AppendUint32(append(data, block...), checksum(i, len(blocks), block))
	}
	return data
}

// checksum covers a block's place too, since the header and the directory have none of their own.
func checksum(i, count int, block []byte) uint32 {
	return crc32.ChecksumIEEE(block) ^ uint32(i+count<<16)
}

type blockFile struct {
	io.ReaderAt
	size  int64
	count int
}

func openBlocks(r io.ReaderAt, size int64) (blockFile, error) {
	header := make([]byte, headerSize)
	if _, err := r.ReadAt(header, 0); err != nil || string(header[:len(magic)]) != magic {
		return blockFile{}, ErrDamaged
	}
	count := order.Uint64(header[len(magic):])
	if count > uint64(size) {
		return blockFile{}, ErrDamaged
	}
	return blockFile{r, size, int(count)}, nil
}

func (f blockFile) block(i int) ([]byte, error) {
	var bounds [2 * wordSize]byte
	if _, err := f.ReadAt(bounds[:], int64(headerSize+wordSize*i)); err != nil {
		return nil, ErrDamaged
	}
	start, end := order.Uint64(bounds[:]), order.Uint64(bounds[wordSize:])
	if start > end || end-start < sumSize || end > uint64(f.size) {
		return nil, ErrDamaged
	}
	data := make([]byte, end-start)
	block := data[:len(data)-sumSize]
	if _, err := f.ReadAt(data, int64(start)); err != nil || order.Uint32(data[len(block):]) != checksum(i, f.count, block) {
		return nil, ErrDamaged
	}
	return block, nil
}

func appendNumbers(data []byte, numbers ...int) []byte {
	for _, n := range numbers {
		data = binary.AppendUvarint(data, uint64(n))
	}
	return data
}

func appendText[T string | []byte](data []byte, s T) []byte {
	return append(appendNumbers(data, len(s)), s...)
}

// cursor reads a block. It is a string so that its texts need no copies.
type cursor string

func (c *cursor) number() (n int) {
	for shift := 0; len(*c) > 0; shift += 7 {
		b := (*c)[0]
		*c = (*c)[1:]
		if n |= int(b&0x7f) << shift; b < 0x80 {
			break
		}
	}
	return n
}

func (c *cursor) text() string {
	length := c.number()
	s := (*c)[:max(0, min(length, len(*c)))]
	*c = (*c)[len(s):]
	return string(s)
}
