package protocol

// An Event is something that happens to a line at a controller. Most are
// messages. Some messages are one of two events, by what the controller knows.
type Event uint8

// The events of an L1.
const (
	Load        Event = iota
	ExpiredLoad       // a load of a line that has served its share of hits
	Store             // or a locked instruction
	Flush
	Replace // the way is needed; at an L2, the line is dirty
	SelfInv
	Inv    // give up the line: for a writer, or because the L2 evicts it
	InvRO  // give up a read-only line
	FwdS   // send the line to a reader
	FwdX   // send the line to a writer
	DataS  // shared data
	PeerS  // shared data from the former owner, which the L2 wants to hear of
	DataRO // shared data that is invalidated before any write
	DataE  // data that no other L1 has
	DataX  // data to write, with no ack left to wait for
	EarlyX // data to write, ahead of some acks
	LateX  // data to write, from an owner whose eviction is on its way to the L2
	PutAck
	Ack     // a sharer's answer to an invalidation, or the L2's count of them
	LastAck // the one that completes the count
)

// The events of an L2, beside Replace, Ack and LastAck.
const (
	GetS Event = LastAck + 1 + iota
	AgedGetS
	GetX
	Upgrade // a GetX from a sharer, which needs no data
	PutX    // the owner evicts the line, and sends its data
	PutE    // the owner evicts a clean line
	OldPut  // either, from an L1 that no longer owns the line
	OwnerData
	OwnerAck    // in place of OwnerData, from an owner that has not written
	EvictedData // OwnerData from an owner that has already sent a PutX
	Unblock     // the requester has its data
	LateUnblock // it was LateX
	ReplaceClean
	MemData
	MemAck
	// Events is above every Event.
	Events
)

var eventNames = [Events]string{
	"Load", "ExpiredLoad", "Store", "Flush", "Replace", "SelfInv", "Inv", "InvRO", "FwdS", "FwdX",
	"DataS", "PeerS", "DataRO", "DataE", "DataX", "EarlyX", "LateX", "PutAck", "Ack", "LastAck",
	"GetS", "AgedGetS", "GetX", "Upgrade", "PutX", "PutE", "OldPut", "OwnerData", "OwnerAck", "EvictedData",
	"Unblock", "LateUnblock", "ReplaceClean", "MemData", "MemAck",
}

func (e Event) String() string { return eventNames[e] }

// An Action is one step of a transition: a verb, and the message if it sends one.
type Action struct {
	Verb    Verb
	Message Event
}

// A Verb is a kind of action. The requester is the one on whose behalf the
// message at hand was sent, or else the last one that the L2 remembered.
type Verb uint8

// The verbs of both levels.
const (
	Reply     Verb = iota // send a message to the requester
	ReplyData             // the same, with the data
	TakeData              // keep the data of the message
	CountAcks             // add its count to that of the acks awaited
)

// The verbs of an L1.
const (
	Acknowledge  Verb = CountAcks + 1 + iota // send the requester one of the acks that it counts
	Tell                                     // send a message to the L2
	TellData                                 // the same, with the data
	Read                                     // complete the load that asked
	ReadIfOldest                             // only if no older load was waiting when it asked; others ask again
	Write                                    // complete the store that asked
	Notify                                   // tell the load queue that the line is lost
	CountHit                                 // bring ExpiredLoad nearer
	Stamp                                    // mark the line with the core's timestamp
	Acquire                                  // self-invalidate, unless the timestamp of the data shows no need
)

// The verbs of an L2. A new owner or sharer makes a line the most recently used.
const (
	Remember     Verb = Acquire + 1 + iota // who the requester is
	Forward                                // send a message to the owner, on behalf of the requester
	Recall                                 // the same, on its own behalf
	Invalidate                             // send a message to the other sharers, whose acks the next reply announces
	Collect                                // send a message to all sharers, and await their acks here
	SetOwner                               // make the requester the owner, with no sharers
	ClearOwner                             // make nobody the owner
	AddSharer                              // make the requester a sharer
	KeepOwner                              // make the owner a sharer
	ClearSharers                           // make nobody a sharer
	ReadMemory                             // MemData follows
	WriteMemory                            // MemAck follows
	DropStamp                              // forget who wrote the data, and when
)

// The actions, as tables spell them.
var (
	takeData, countAcks       = Action{Verb: TakeData}, Action{Verb: CountAcks}
	read, readIfOldest, write = Action{Verb: Read}, Action{Verb: ReadIfOldest}, Action{Verb: Write}
	acknowledge               = Action{Verb: Acknowledge}
	notify, countHit          = Action{Verb: Notify}, Action{Verb: CountHit}
	stamp, acquire, dropStamp = Action{Verb: Stamp}, Action{Verb: Acquire}, Action{Verb: DropStamp}
	remember, keepOwner       = Action{Verb: Remember}, Action{Verb: KeepOwner}
	setOwner, clearOwner      = Action{Verb: SetOwner}, Action{Verb: ClearOwner}
	addSharer, clearSharers   = Action{Verb: AddSharer}, Action{Verb: ClearSharers}
	readMemory, writeMemory   = Action{Verb: ReadMemory}, Action{Verb: WriteMemory}
)

func reply(m Event) Action      { return Action{Reply, m} }
func replyData(m Event) Action  { return Action{ReplyData, m} }
func tell(m Event) Action       { return Action{Tell, m} }
func tellData(m Event) Action   { return Action{TellData, m} }
func forward(m Event) Action    { return Action{Forward, m} }
func recall(m Event) Action     { return Action{Recall, m} }
func invalidate(m Event) Action { return Action{Invalidate, m} }
func collect(m Event) Action    { return Action{Collect, m} }
