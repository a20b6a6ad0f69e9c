package harness

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// hashFactor is 2³² divided by the golden ratio.
const hashFactor = 0x9e3779b1

// mix adds a piece of a key to its hash. Only the low 32 bits matter.
func mix(hash, piece, factor expr) expr { return hash.Add(piece).Mul(factor) }

// bucketOf returns the offset of the bucket for a hash.
func (s sizes) bucketOf(hash expr) expr {
	return hash.Shr(32 - 3 - bits.TrailingZeros(uint(s.buckets))).And(k(8*s.buckets - 8))
}

// entrySize returns the size of an entry, given that of its key.
func entrySize(keyBytes expr) expr { return keyBytes.Plus(entryKey.Offset() + 7).And(k(-8)) }

// openTable starts an empty histogram in some memory.
func (r *runtime) openTable(table, memory, keyBytes, entryBytes expr) {
	r.Scope(func() {
		table := r.Var(table)
		r.Set(table.At(tableBuckets), memory)
		r.Set(table.At(tableNext), memory.Plus(bucketBytes))
		r.Set(table.At(tableLimit), table.At(tableNext).Add(entryBytes))
		r.Set(table.At(tableKeyBytes), keyBytes)
		r.clearBytes(memory, k(8*r.sizes.buckets))
	})
}

// openOwnTable starts the histogram of the thread whose block is Self.
func (r *runtime) openOwnTable(module expr) {
	r.openTable(r.Self.Plus(blockTable.Offset()), r.Self.Add(module.At(moduleTable)), module.At(moduleKeyBytes), module.At(moduleStateBytes))
}

// entries runs body with each entry of a histogram, in the order of their making.
func entries(b *port.Builder, table expr, body func(entry expr)) {
	b.Range(table.At(tableBuckets).Plus(bucketBytes), table.At(tableNext), entrySize(table.At(tableKeyBytes)), body)
}

// find returns the function find(table, key), which returns the entry of a
// key. A new entry has a count of 0. If there is no room for it, find fails
// the test and returns 0.
func (r *runtime) find() asm.Label {
	return r.function("find", func() {
		table, key := r.Arg(0), r.Arg(1)
		size, bucket := r.Var(table.At(tableKeyBytes)), r.Var(k(0))
		r.Range(k(0), size, k(4), func(i expr) { r.Set(bucket, mix(bucket, key.Add(i).U32(0), k(hashFactor))) })
		r.Set(bucket, r.sizes.bucketOf(bucket).Add(table.At(tableBuckets)))

		link := bucket // its first field is also that of an entry
		r.While(link.At(entryNext).NonZero(), func() {
			r.Set(link, link.At(entryNext))
			differs := r.Label()
			r.Range(k(0), size, k(4), func(i expr) {
				r.GotoIf(key.Add(i).U32(0).Ne(link.Add(i).U32(entryKey.Offset())), differs)
			})
			r.Return(link)
			r.Mark(differs)
		})

		entry := r.Var(table.At(tableNext))
		r.If(entry.Add(entrySize(size)).Gt(table.At(tableLimit)), func() {
			r.Set(r.root().At(rootStatus), k(TooManyStates))
			r.Return(k(0))
		})
		r.Inc(table.At(tableNext), entrySize(size))
		r.clearBytes(entry, entrySize(size))
		r.copyBytes(entry.Plus(entryKey.Offset()), key, size)
		r.Set(link.At(entryNext), entry)
		r.Return(entry)
	})
}

// mergeTables adds up the histograms of all threads, in the root.
func (r *runtime) mergeTables() {
	r.Call(r.function("merge tables", func() {
		root := r.Self
		merged := r.Var(root.Plus(rootTable.Offset()))
		r.openTable(merged, root.Plus(mergedStates), r.module().At(moduleShownBytes), r.module().At(moduleStateBytes))
		r.Count(root.At(rootWorkers), func(worker expr) {
			table := r.Var(r.block(worker))
			r.Inc(table, k(blockTable.Offset()))
			entries(r.Builder, table, func(entry expr) {
				count := r.Var(entry.At(entryCount))
				r.IfElse(entry.At(entryDropped).NonZero(), func() { r.Inc(root.At(rootFiltered), count) }, func() {
					sum := r.Var(r.Call(r.find(), merged, entry.Plus(entryKey.Offset())))
					r.LeaveIf(sum.Zero())
					r.If(sum.At(entryCount).Zero(), func() { r.Inc(root.At(rootStates), k(1)) })
					r.Inc(sum.At(entryCount), count)
					r.Set(sum.At(entryHit), entry.At(entryHit))
					r.IfElse(entry.At(entryHit).NonZero(),
						func() { r.Inc(root.At(rootMarked), count) },
						func() { r.Inc(root.At(rootUnmarked), count) })
				})
			})
		})
	}))
}
