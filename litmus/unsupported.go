package litmus

import (
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

const wideValues = "128-bit values"

// featureOfType names the feature that each unsupported type belongs to.
var featureOfType = map[string]string{
	"pteval_t": isa.PageTables, "parel1_t": isa.PageTables,
	"__int128": wideValues, "__int128_t": wideValues, "int128_t": wideValues,
	"__uint128": wideValues, "__uint128_t": wideValues, "uint128_t": wideValues,
}

// featureOfFunction does so for what states write as name(...), in lower case.
var featureOfFunction = map[string]string{
	"pte": isa.PageTables, "ttd": isa.PageTables, "pa": isa.PageTables,
	"fault": isa.Faults, "tag": isa.MemoryTags, "ss": isa.ShadowStack, "sscap": isa.ShadowStack,
	"pac": isa.PointerAuth, "pacda": isa.PointerAuth, "pacdb": isa.PointerAuth,
	"pacia": isa.PointerAuth, "pacib": isa.PointerAuth,
}

// featureOfVariant does so for variants, in lower case. The others only
// choose between models.
var featureOfVariant = map[string]string{
	"vmsa": isa.PageTables, "kvm": isa.PageTables, "d128": isa.PageTables,
	"fatal": isa.Faults, "handled": isa.Faults, "skip": isa.Faults, "faulttonext": isa.Faults,
	"precise": isa.Faults, "imprecise": isa.Faults, "loadsfatal": isa.Faults,
	"ifetch": isa.CodeChanges, "self": isa.CodeChanges,
	"memtag": isa.MemoryTags, "tagmem": isa.MemoryTags, "mte": isa.MemoryTags,
	"neon": isa.Vectors, "sve": isa.Vectors, "sme": isa.Vectors,
	"pauth1": isa.PointerAuth, "pauth2": isa.PointerAuth, "fpac": isa.PointerAuth,
	"morello": isa.Capabilities, "shadowstack": isa.ShadowStack, "s128": wideValues,
	"nv2": "nested virtualization and " + isa.SystemRegisters,
}

// CheckVariants refuses a Variant line that asks for an unsupported feature.
func CheckVariants(arch Arch, list string) error {
	for _, variant := range splitVariants(list) {
		name, _, _ := strings.Cut(variant, ":")
		feature := featureOfVariant[name]
		if name == "telechat" && arch == AArch64 {
			// It makes indirect branches end the thread, which no CPU does.
			feature = "Telechat's rules for compiled code"
		}
		if feature != "" {
			return &UnsupportedError{Feature: feature, What: "variant " + variant}
		}
	}
	return nil
}

// Variants returns the names on the test's Variant line, in lower case.
func (t *Test) Variants() []string {
	list, _ := t.Lookup("Variant")
	return splitVariants(list)
}

func splitVariants(list string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
}
