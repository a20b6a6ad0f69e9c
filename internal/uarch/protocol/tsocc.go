package protocol

// tsocc returns TSO-CC (Elver and Nagarajan, HPCA 2014), which tracks no
// sharers of a line that is being written. A write leaves their copies stale,
// and each core drops its shared lines when it may have seen a newer write.
func tsocc() *Design { return &Design{Tables: [Levels]Table{tsoccL1(), tsoccL2()}} }

func tsoccL1() Table {
	return Table{
		{Name: "I"},
		{Name: "S", Traits: Resident | Volatile}, // perhaps stale
		{Name: "SRO", Traits: Resident},          // shared and read-only, so never stale
		{Name: "E", Traits: Resident | Writable},
		{Name: "M", Traits: Resident | Writable},
		{Name: "WS", Traits: Resident | Transient | Volatile}, // a read miss
		{Name: "WSI", Traits: Resident | Transient},           // which may bring data older than a self-invalidation
		{Name: "WSROI", Traits: Resident | Transient},         // or data that an InvRO has overtaken
		{Name: "WX", Traits: Resident | Transient},            // a write miss
		{Name: "WEI", Traits: Transient},                      // evicted clean
		{Name: "WMI", Traits: Transient},                      // evicted dirty
	}.with([]rule{
		{"I", on(Load), "WS", do(tell(GetS))},
		{"I", on(Store), "WX", do(tell(GetX))},
		{"I", on(Flush), same, do(notify)},

		{"S", on(Load), same, do(read, countHit)},
		{"S", on(ExpiredLoad), "WS", do(notify, tell(GetS))},
		{"S", on(SelfInv), "I", do(notify)},
		{"S SRO", on(Store), "WX", do(notify, tell(GetX))},
		{"S SRO", on(Replace, Flush), "I", do(notify)},
		{"SRO E M", on(Load), same, do(read)},

		{"E M", on(Store), "M", do(write, stamp)},
		{"E", on(Replace, Flush), "WEI", do(notify, tell(PutE))},
		{"M", on(Replace, Flush), "WMI", do(notify, tellData(PutX))},
		{"E", on(FwdS), "SRO", do(replyData(DataRO), tell(OwnerAck))},
		{"M", on(FwdS), "S", do(replyData(DataS), tellData(OwnerData))},
		{"E M", on(FwdX), "S", do(replyData(DataX))},
		{"E", on(Inv), "I", do(notify, tell(OwnerAck))},
		{"M", on(Inv), "I", do(notify, tellData(OwnerData))},

		{"SRO", on(InvRO), "I", do(notify, acknowledge)},
		{"WS WSI WSROI", on(InvRO), "WSROI", do(acknowledge)},
		{"I WX", on(InvRO), same, do(acknowledge)},

		// The store queue has at most one request for a line in flight.
		{"WS WSI WSROI WEI WMI", on(Load, Store, Flush), stall, nil},
		{"WX", on(Load), stall, nil},
		{"WS WSI WSROI WX", on(Replace), stall, nil},

		{"WS", on(SelfInv), "WSI", nil},
		{"WS", on(DataS), "S", do(acquire, takeData, read)},
		{"WS WSI", on(DataRO), "SRO", do(acquire, takeData, read)},
		{"WS WSI WSROI", on(DataE), "E", do(acquire, takeData, read, tell(Unblock))},
		{"WSI WSROI", on(DataS), "I", do(acquire, takeData, readIfOldest)},
		{"WSROI", on(DataRO), "I", do(acquire, takeData, readIfOldest)},

		{"WX", on(DataX), "M", do(acquire, takeData, write, stamp, tell(Unblock))},
		{"WX", on(LateX), "M", do(acquire, takeData, write, stamp, tell(LateUnblock))},

		// A request that crosses an eviction stands in for its PutAck, and the
		// eviction for the answer to the L2.
		{"WEI WMI", on(PutAck, Inv), "I", nil},
		{"WEI WMI", on(FwdX), "I", do(replyData(LateX))},
		{"WEI", on(FwdS), "I", do(replyData(DataRO))},
		{"WMI", on(FwdS), "I", do(replyData(DataS))},
	}...)
}

func tsoccL2() Table {
	const busy = "WMS WMX WS WEn WE2 WE1 WEP"
	return Table{
		{Name: "I"},
		{Name: "U", Traits: Resident},               // no L1 has a copy that it must hear of
		{Name: "E", Traits: Resident},               // one L1 owns it
		{Name: "S", Traits: Resident | Decaying},    // shared, by nobody knows whom
		{Name: "SRO", Traits: Resident},             // shared, with a list of sharers
		{Name: "WMS", Traits: Resident | Transient}, // awaits memory, for a reader
		{Name: "WMX", Traits: Resident | Transient}, // awaits memory, for a writer
		{Name: "WS", Traits: Resident | Transient},  // awaits the owner's answer to FwdS
		{Name: "WEn", Traits: Resident | Transient}, // awaits the sharers, for a writer
		{Name: "WE2", Traits: Resident | Transient}, // awaits the new owner, and perhaps the old one's eviction
		{Name: "WE1", Traits: Resident | Transient}, // awaits only the new owner
		{Name: "WEP", Traits: Resident | Transient}, // awaits only that eviction
		{Name: "WI", Traits: Transient},             // evicted, and awaits memory
		{Name: "WDI", Traits: Transient},            // evicted dirty, and awaits the owner
		{Name: "WCI", Traits: Transient},            // evicted clean, and awaits the owner
		{Name: "WDIn", Traits: Transient},           // evicted dirty, and awaits the sharers
		{Name: "WCIn", Traits: Transient},           // evicted clean, and awaits the sharers
	}.with([]rule{
		{"I", on(GetS), "WMS", do(remember, readMemory)},
		{"I", on(GetX), "WMX", do(remember, readMemory)},
		{"WMS", on(MemData), "WE1", do(takeData, setOwner, replyData(DataE))},
		{"WMX", on(MemData), "WE1", do(takeData, setOwner, replyData(DataX))},

		{"U", on(GetS), "WE1", do(setOwner, replyData(DataE))},
		{"U S", on(GetX), "WE1", do(setOwner, replyData(DataX))},
		{"U S", on(Replace), "WI", do(writeMemory)},
		{"U", on(ReplaceClean), "I", nil},
		{"S", on(GetS), same, do(replyData(DataS))},
		{"S", on(AgedGetS), "SRO", do(dropStamp, addSharer, replyData(DataRO))},

		{"SRO", on(GetS), same, do(addSharer, replyData(DataRO))},
		{"SRO", on(GetX), "WEn", do(remember, collect(InvRO))},
		{"SRO", on(Replace), "WDIn", do(collect(InvRO), clearSharers)},
		{"SRO", on(ReplaceClean), "WCIn", do(collect(InvRO), clearSharers)},
		{"WEn WDIn WCIn", on(Ack), same, do(countAcks)},
		{"WEn", on(LastAck), "WE1", do(countAcks, setOwner, replyData(DataX))},
		{"WDIn", on(LastAck), "WI", do(countAcks, writeMemory)},
		{"WCIn", on(LastAck), "I", do(countAcks)},

		{"E", on(GetS), "WS", do(forward(FwdS), addSharer)},
		{"E", on(GetX), "WE2", do(forward(FwdX), setOwner)},
		{"E", on(PutX), "U", do(takeData, reply(PutAck))},
		{"E", on(PutE), "U", do(reply(PutAck))},
		{"E", on(Replace), "WDI", do(recall(Inv))},
		{"E", on(ReplaceClean), "WCI", do(recall(Inv))},

		{"WS", on(OwnerData, PutX), "S", do(takeData, clearSharers)},
		{"WS", on(OwnerAck), "SRO", do(dropStamp, keepOwner)},
		{"WS", on(PutE), "SRO", do(dropStamp)},

		{"WE2 WE1", on(Unblock), "E", nil},
		{"WE2", on(LateUnblock), "WEP", nil},
		{"WE2", on(OldPut), "WE1", nil},
		{"WE1", on(LateUnblock), "E", nil},
		{"WEP", on(OldPut), "E", nil},
		{"WE2 WE1 WEP", on(PutX), stall, nil},
		{"WE1", on(PutE), stall, nil},

		{"WDI WCI", on(OwnerData, PutX), "WI", do(takeData, writeMemory)},
		{"WDI", on(OwnerAck, PutE), "WI", do(writeMemory)},
		{"WCI", on(OwnerAck, PutE), "I", nil},
		{"WI", on(MemAck), "I", nil},

		{busy + " WI WDI WCI WDIn WCIn", on(GetS, GetX), stall, nil},
		{busy, on(ReplaceClean), stall, nil},
		{"WS WEn WE2 WE1 WEP", on(Replace), stall, nil},
	}...)
}
