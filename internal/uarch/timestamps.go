package uarch

import "github.com/concord-verify/concord/internal/uarch/protocol"

// This file holds the timestamps with which TSO-CC filters self-invalidations.
//
// A core may skip one only if the data that it gets is older than a write by
// the same core that it has already self-invalidated for. So a stamp may
// always claim a later time than the true one, as long as the writer reached
// that time while the data was still current, and may always be left out.

// A stamp says which core last wrote a line, and when.
type stamp struct {
	time          uint32 // 0 if there is no stamp
	writer, epoch uint8
}

// The oldest time stands for any in an earlier epoch. Writes start above it.
const (
	oldestTime = 1
	firstTime  = 2
)

// A clock counts the writes of a core.
type clock struct {
	writes   uint32 // in this epoch
	epoch    uint8
	wrapping uint64 // the first cycle in which it may start another
}

// A peer is the latest stamp that a cache has seen from a core.
type peer struct {
	time  uint32
	epoch uint8
}

// epochWrites returns how many writes an epoch has stamps for.
func (c *Config) epochWrites() uint32 { return (1<<c.StampBits - firstTime) << c.GroupBits }

func (m *Machine) timeOf(c *clock) uint32 {
	return firstTime + min(c.writes, m.config.epochWrites()-1)>>m.config.GroupBits
}

// stampWrite marks a line that its L1 has just written. A clock that has run
// out starts a new epoch, but only once the last reset must have arrived
// everywhere, so that no epoch id is reused while a message still holds it.
func (m *Machine) stampWrite(e *entry) {
	c := &e.cache.clock
	if c.writes == m.config.epochWrites() && m.now >= c.wrapping {
		*c = clock{epoch: (c.epoch + 1) & uint8(1<<m.config.EpochBits-1), wrapping: m.now + m.longest + 1}
		m.broadcastReset(e.cache)
	}
	e.stamp = stamp{time: m.timeOf(c), writer: e.cache.id}
	c.writes = min(c.writes+1, m.config.epochWrites())
}

func (m *Machine) broadcastReset(from *cache) {
	for _, caches := range [...][]cache{m.l1s, m.l2s} {
		for i := range caches {
			if to := &caches[i]; to != from {
				msg := m.newMessage(0, from, nil)
				msg.requester, msg.stamp.epoch = to, from.clock.epoch
				m.transmit(msg, to, 0)
			}
		}
	}
	m.wraps++
}

// Age moves a core's timestamp on, as writes to lines of its own would, until
// only so many writes are left before it wraps.
func (m *Machine) Age(core, left int) {
	c, all := &m.l1s[core].clock, m.config.epochWrites()
	c.writes = max(c.writes, all-min(all, uint32(left)))
}

// Count sets the timestamp of a core that has yet to run, as so many writes to
// lines of its own would have.
func (m *Machine) Count(core int, writes uint64) {
	m.l1s[core].clock.writes = uint32(writes % uint64(m.config.epochWrites()))
}

// Stale returns the timestamp that a reader has seen from a writer, if the
// writer has since wrapped and not yet reached it again. Otherwise it returns 0.
func (m *Machine) Stale(reader, writer int) int {
	if seen := m.l1s[reader].peers[writer].time; seen > m.timeOf(&m.l1s[writer].clock) {
		return int(seen)
	}
	return 0
}

// SetStale gives a reader a timestamp from a writer's last epoch, before either has run.
func (m *Machine) SetStale(reader, writer, time int) {
	m.l1s[reader].peers[writer] = peer{uint32(time), uint8(1<<m.config.EpochBits - 1)}
}

// currentStamp returns the stamp to send with an entry's data. Entries keep
// no epoch: a time that the writer has not reached must be from an earlier one.
// An L1 vouches only for its own writes, and not for a line that it has
// evicted, which may have been overwritten by now.
func (m *Machine) currentStamp(e *entry) stamp {
	s, c := e.stamp, e.cache
	if c.level == protocol.L1 && (s.writer != c.id || !e.is(protocol.Resident)) {
		return stamp{}
	}
	latest := c.peers[s.writer]
	if c.level == protocol.L1 {
		latest = peer{m.timeOf(&c.clock), c.clock.epoch}
	}
	if s.epoch = latest.epoch; s.time > latest.time {
		s.time = oldestTime
	}
	return s
}

// noteStamp is for data that has come to the L2. A stamp that has raced with
// a reset is dropped.
func (m *Machine) noteStamp(e *entry) {
	if latest := &e.cache.peers[e.stamp.writer]; m.sameEpoch(*latest, e.stamp) {
		latest.time = max(latest.time, e.stamp.time)
	} else {
		e.stamp = stamp{}
	}
}

func (m *Machine) sameEpoch(p peer, s stamp) bool {
	return p.epoch == s.epoch || m.design.Flaws&protocol.IgnoresEpochs != 0
}

// isNews reports whether data that has come to an L1 may be newer than all
// that it has self-invalidated for.
func (m *Machine) isNews(c *cache, s stamp) bool {
	if s.time == 0 || s.writer == c.id {
		return s.time == 0
	}
	seen := &c.peers[s.writer]
	isOld := s.time < seen.time || s.time == seen.time && m.design.Flaws&protocol.ComparesStrictly != 0
	if isOld && m.sameEpoch(*seen, s) {
		return false
	}
	*seen = peer{s.time, s.epoch}
	return true
}

// isAged reports whether the writer of a line in the L2 has long moved on.
func (m *Machine) isAged(e *entry) bool {
	latest := e.cache.peers[e.stamp.writer].time
	return e.stamp.time == 0 || e.stamp.time > latest || int(latest-e.stamp.time)<<m.config.GroupBits >= m.config.Decay
}
