package protocol

// mesi returns two-level MESI, with the states of gem5's MESI_Two_Level. The
// L2 is inclusive and holds the directory. Any message may overtake another.
func mesi() *Design { return &Design{Tables: [Levels]Table{mesiL1(), mesiL2()}} }

func mesiL1() Table {
	return Table{
		{Name: "I"},
		{Name: "S", Traits: Resident},
		{Name: "E", Traits: Resident | Writable},
		{Name: "M", Traits: Resident | Writable},
		{Name: "IS", Traits: Resident | Transient},   // a read miss
		{Name: "IS_I", Traits: Resident | Transient}, // whose data an Inv may have overtaken
		{Name: "IM", Traits: Resident | Transient},   // a write miss
		{Name: "SM", Traits: Resident | Transient},   // it has the data, and awaits acks
		{Name: "M_I", Traits: Transient},             // evicted, with the data kept aside
		{Name: "SINK_WB_ACK", Traits: Transient},     // and since handed on, so its PutX is stale
	}.with([]rule{
		{"I", on(Load), "IS", do(tell(GetS))},
		{"I", on(Store), "IM", do(tell(GetX))},
		{"I", on(Flush), same, do(notify)},
		{"I IS_I IM SINK_WB_ACK", on(Inv), same, do(acknowledge)},

		{"S E M", on(Load), same, do(read)},
		{"S", on(Store), "SM", do(tell(Upgrade))},
		{"S", on(Replace, Flush), "I", do(notify)},
		{"S", on(Inv), "I", do(notify, acknowledge)},

		{"E M", on(Store), "M", do(write)},
		{"E M", on(Replace, Flush), "M_I", do(notify, tellData(PutX))},
		{"E", on(Inv), "I", do(notify, tell(OwnerAck))},
		{"M", on(Inv), "I", do(notify, tellData(OwnerData))},
		{"E M", on(FwdX), "I", do(notify, replyData(DataX))},
		{"E M", on(FwdS), "S", do(replyData(PeerS), tellData(OwnerData))},

		// The store queue has at most one request for a line in flight.
		{"IS IS_I M_I SINK_WB_ACK", on(Load, Store, Flush), stall, nil},
		{"IM SM", on(Load), stall, nil},
		{"IS IS_I IM SM", on(Replace), stall, nil},

		{"IS", on(Inv), "IS_I", do(acknowledge)},
		{"IS", on(DataS), "S", do(takeData, read)},
		{"IS", on(PeerS), "S", do(takeData, read, tell(Unblock))},
		{"IS IS_I", on(DataE), "E", do(takeData, read, tell(Unblock))},
		{"IS_I", on(DataS), "I", do(takeData, readIfOldest)},
		{"IS_I", on(PeerS), "I", do(takeData, readIfOldest, tell(Unblock))},

		{"IM", on(DataX), "M", do(takeData, countAcks, write, tell(Unblock))},
		{"IM", on(EarlyX), "SM", do(takeData, countAcks)},
		{"IM SM", on(Ack), same, do(countAcks)},
		{"SM", on(LastAck), "M", do(countAcks, write, tell(Unblock))},
		{"SM", on(Inv), "IM", do(notify, acknowledge)},

		{"M_I", on(Inv), "SINK_WB_ACK", do(tellData(EvictedData))},
		{"M_I", on(FwdX), "SINK_WB_ACK", do(replyData(DataX))},
		{"M_I", on(FwdS), "SINK_WB_ACK", do(replyData(PeerS), tellData(OwnerData))},
		{"M_I SINK_WB_ACK", on(PutAck), "I", nil},
	}...)
}

// mesiAcksOldPuts lists the states of the L2 that answer a stale PutX at once.
const mesiAcksOldPuts = "NP SS M MT ISS IM M_I I_I S_I"

func mesiL2() Table {
	const busy = "ISS IM SS_MB MT_MB MT_IIB MT_IB MT_SB"
	return Table{
		{Name: "NP"},
		{Name: "SS", Traits: Resident},                 // shared
		{Name: "M", Traits: Resident},                  // in no L1
		{Name: "MT", Traits: Resident},                 // one L1 owns it
		{Name: "ISS", Traits: Resident | Transient},    // awaits memory, for a reader
		{Name: "IM", Traits: Resident | Transient},     // awaits memory, for a writer
		{Name: "SS_MB", Traits: Resident | Transient},  // awaits a writer, who awaits the sharers
		{Name: "MT_MB", Traits: Resident | Transient},  // awaits a new owner
		{Name: "MT_IIB", Traits: Resident | Transient}, // awaits a reader and the owner's data
		{Name: "MT_IB", Traits: Resident | Transient},  // awaits only the data
		{Name: "MT_SB", Traits: Resident | Transient},  // awaits only the reader
		{Name: "M_I", Traits: Transient},               // evicted, and awaits memory
		{Name: "MT_I", Traits: Transient},              // evicted dirty, and awaits the owner
		{Name: "MCT_I", Traits: Transient},             // evicted clean, and awaits the owner
		{Name: "S_I", Traits: Transient},               // evicted dirty, and awaits the sharers
		{Name: "I_I", Traits: Transient},               // evicted clean, and awaits the sharers
	}.with([]rule{
		{"NP", on(GetS), "ISS", do(remember, readMemory)},
		{"NP", on(GetX), "IM", do(remember, readMemory)},
		{"ISS", on(MemData), "MT_MB", do(takeData, replyData(DataE))},
		{"IM", on(MemData), "MT_MB", do(takeData, replyData(DataX))},

		{"SS", on(GetS), same, do(addSharer, replyData(DataS))},
		{"SS", on(GetX), "SS_MB", do(invalidate(Inv), replyData(DataX), clearSharers)},
		{"SS", on(Upgrade), "SS_MB", do(invalidate(Inv), reply(Ack))},
		{"SS", on(Replace), "S_I", do(collect(Inv), clearSharers)},
		{"SS", on(ReplaceClean), "I_I", do(collect(Inv), clearSharers)},

		{"M", on(GetS), "MT_MB", do(replyData(DataE))},
		{"M", on(GetX), "MT_MB", do(replyData(DataX))},
		{"M", on(Replace), "M_I", do(writeMemory)},
		{"M", on(ReplaceClean), "NP", nil},

		{"MT", on(GetS), "MT_IIB", do(forward(FwdS), keepOwner, addSharer, clearOwner)},
		{"MT", on(GetX), "MT_MB", do(forward(FwdX), clearOwner)},
		{"MT", on(PutX), "M", do(takeData, clearOwner, reply(PutAck))},
		{"MT", on(Replace), "MT_I", do(recall(Inv), clearOwner)},
		{"MT", on(ReplaceClean), "MCT_I", do(recall(Inv), clearOwner)},

		{"SS_MB MT_MB", on(Unblock), "MT", do(setOwner)},
		{"MT_IIB", on(Unblock), "MT_IB", nil},
		{"MT_IIB", on(OwnerData), "MT_SB", do(takeData)},
		{"MT_IB", on(OwnerData), "SS", do(takeData)},
		{"MT_SB", on(Unblock), "SS", nil},

		{"MT_I MCT_I", on(OwnerData, EvictedData), "M_I", do(takeData, writeMemory)},
		{"MT_I", on(OwnerAck), "M_I", do(writeMemory)},
		{"MCT_I", on(OwnerAck), "NP", nil},
		{"S_I I_I", on(Ack), same, do(countAcks)},
		{"S_I", on(LastAck), "M_I", do(countAcks, writeMemory)},
		{"I_I", on(LastAck), "NP", do(countAcks)},
		{"M_I", on(MemAck), "NP", nil},

		{busy + " M_I MT_I MCT_I S_I I_I", on(GetS, GetX), stall, nil},
		{"SS_MB MT_IIB MT_IB MT_SB", on(Upgrade), stall, nil},
		{busy, on(ReplaceClean), stall, nil},
		{"SS_MB MT_MB MT_IIB MT_IB MT_SB", on(Replace), stall, nil},

		// While a line changes hands it has no owner, so every PutX looks old.
		{"SS_MB MT_MB MT_IIB MT_IB MT_SB MT_I MCT_I", on(OldPut), stall, nil},
		{mesiAcksOldPuts, on(OldPut), same, do(reply(PutAck))},
	}...)
}
