package litmus_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/concord-verify/concord/litmus"
)

const messagePassing = `AArch64 MP
"A description"
Key=value
{ 0:X1=x; 0:X3=y; 1:X1=y; 1:X3=x; }
 P0          | P1          ;
 MOV W0,#1   | LDR W0,[X1] ;
 STR W0,[X1] | LDR W2,[X3] ;
 MOV W2,#1   |             ;
 STR W2,[X3] |             ;
exists (1:X0=1 /\ 1:X2=0)
`

func resolveText(text string) (*litmus.Program, error) {
	test, err := litmus.Parse("t.litmus", []byte(text))
	if err != nil {
		return nil, err
	}
	return test.Resolve()
}

func mustResolveText(t *testing.T, text string) *litmus.Program {
	t.Helper()
	program, err := resolveText(text)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(messagePassing)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(messagePassing) }
	clean := mustResolveText(t, messagePassing).Test
	if got, want := clean.Hash(), "211d5b298572012a0869d4ded6a40b7f"; got != want {
		t.Fatalf("hash %s, want herd7's %s", got, want)
	}
	for name, text := range map[string]string{
		"CRLF":            replace("\n", "\r\n"),
		"tabs":            replace(" | ", "\t|\t", " W", "\tW", "AArch64 ", "AArch64\t"),
		"byte order mark": "\ufeff" + messagePassing,
		"UTF-16":          wide,
		"lower case":      replace("MOV W", "mov w", "LDR", "ldr", "STR", "Str", "[X", "[x", "AArch64", "aarch64", "exists", "EXISTS"),
		"blank rows":      "\n\n" + replace("\n", "\n\n", "exists", "|;\nexists"),
		"comments":        "(* a (* nested *) title *)\n" + replace("MOV W0,", "MOV (* ; | *) W0,", "exists", "(**) exists"),
		"no last newline": strings.TrimSpace(messagePassing),
		"old ending":      messagePassing + "with tso: ~exists;\n<< genprog >>",
	} {
		if diff := cmp.Diff(clean.String(), mustResolveText(t, text).Test.String()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// The hashes are those that herd7 7.58 prints.
func TestHashesOfRareForms(t *testing.T) {
	for _, c := range []struct{ arch, init, code, hash string }{
		{"X86", "0:EBX=y", "INC [x]; DEC EAX; CMP [EBX],$-1; MOVB [x],$1; MOVL EAX,[x]; L9: JE L9; JMP L9",
			"5a014fa365a399d323adf340558b6ba5"},
		{"X86", "0:eax=0xFF", "LOCK; ADD [x],$1; LOCK CMPXCHG [x],EBX; XCHG EAX,[x]; CMOVC EAX,[x]; SETNB [x]; LOCK; INC [x]",
			"188fba6f6ac2567fc980e3bbff7c8e72"},
		{"X86_64", "0:RBX=&x", "lock; cmpxchgl (x),%ecx; xchgq %rax,8(%rbx); movw 0(%rax,%rbx,2),%cx; addb $255,%ah; incq (x)",
			"9091c62e3c2bb6b33fd4bb9a7b44842b"},
		{"X86_64", "", "L: jlt L; jgt L; jns L; clflushopt (x); movnti %eax,(x); cmovc %eax,(x); setnb %al; sfence",
			"b085bed74d5b3618a4b0302db237ae95"},
		{"AArch64", "int t[3]; 0:X1=t[2]", "LDUR W0,[X1,#-4]; LDP W2,W3,[X1],#8; STR W0,[X1],#-4; LDXP X2,X3,[X1]; LDRB W0,[X1,W2,UXTW #0]",
			"88655b123d93a80e31cb5f81fa71b645"},
		{"AArch64", "", "SUBS WZR,W0,#1; CMP X0,W1,SXTW; NEGS X0,X1; ANDS WZR,W0,W1; ORN W0,WZR,W1; MADD W0,W1,W2,WZR; LSLV W0,W1,W2",
			"bd4a150332491fc14480f90f8c3a6ff0"},
		{"AArch64", "uint64_t 0:%p=x", "CSINC W0,W1,W1,EQ; CSINC W0,WZR,WZR,LT; CSINV X0,XZR,XZR,NE; CINC W0,WZR,HI; MOVN W0,#1,LSL #16; LDR W0,[%p]",
			"7be3157bea42a2e8c683c25f92a6c89d"},
		{"AArch64", "", "LDADDLH W0,WZR,[X1]; STSETL W0,[X1]; CASALB W0,W2,[X1,#0]; SBFM W0,W1,#1,#2; EXTR W0,W1,W2,#3; DSB ISHLD; DC CIVAC,X1",
			"4bf158295f81732417b6a95d24eee5a4"},
		{"RISCV", "0:a0=x", "amoswap.w.aqrl t0,t1,(a0); xori t0,t0,1; mv t0,t1; fence rw,rw; lr.w t0,0(a0); sc.d t0,t1,0(a0); li t0,4294967296",
			"30c3602f93f6384c354dd472672fe496"},
		{"RISCV", "0:a0=x", "amoswap.w.aq.rl t0,t1,0(a0); xori t0,t0,1; addi t0,t1,0; fence; lr.w.rl t0,(a0); sc.d.aq t0,t1,(a0); li t0,4294967296",
			"30c3602f93f6384c354dd472672fe496"},
	} {
		text := fmt.Sprintf("%s T\n{%s}\nP0;\n%s;\nexists (x=0)", c.arch, c.init, c.code)
		test := mustResolveText(t, text).Test
		if test.Hash() != c.hash {
			t.Errorf("%s: hash %s, want %s", c.code, test.Hash(), c.hash)
		}
		checkRoundTrip(t, test)
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for _, c := range []struct {
		old, new string
		line     int
		cause    string
	}{
		{"AArch64 MP", "My tests\nAArch64 MP", 1, "expected X86, X86_64, AArch64 or RISCV"},
		{"AArch64", "PPC", 1, "unsupported feature: other architectures"},
		{"MP", "M<b>P", 1, "may hold only letters"},
		{"Key=value", "Variant=mixed,memtag", 3, "unsupported feature: memory tagging"},
		{"0:X3=y;", "0:X3=y; 0:X3=x;", 4, "0:X3 is initialised twice"},
		{"0:X3=y;", "0:W3=y;", 4, "W3 is not a whole AArch64 register"},
		{"0:X3=y;", "2:X3=y;", 4, "names a thread that the test does not have"},
		{"0:X3=y;", "0:X3=y 0:X4=1", 4, "expected `;` or `}`"},
		{"0:X3=y;", "int t[2]={1,2,3};", 4, "do not fit the declared length"},
		{"0:X3=y;", "t[1]=5;", 4, "an array is declared with its type"},
		{"0:X3=y;", "int t[999999999];", 4, "limit of 65536"},
		{"0:X3=y;", "float y;", 4, "unknown type float"},
		{"0:X3=y;", "int y=x;", 4, "too small for an address"},
		{"0:X3=y;", "0:X3=P1:L9;", 4, "P1 has no label L9"},
		{"0:X3=y;", "0:X3=pte_y;", 4, "unsupported feature: page tables"},
		{"P1  ", "P0.F", 5, "unsupported feature: faults"},
		{"P1  ", "P2  ", 5, "expected the thread name P1"},
		{"MOV W0,#1", "MOOV W0,#1", 6, "unknown instruction MOOV"},
		{"MOV W0,#1", "MOV W0,[X1]", 6, "wrong operands for MOV, which takes"},
		{"MOV W0,#1", "MOV W0,#1x", 6, "not a 64-bit number"},
		{"MOV W0,#1", "LD1 {V0.4S},[X1]", 6, "unsupported feature: vectors"},
		{"MOV W0,#1", "TLBI VMALLE1IS", 6, "unsupported feature: page tables"},
		{"MOV W0,#1", "SVC #0", 6, "unsupported feature: faults"},
		{"MOV W0,#1", "B away", 6, "P0 has no label away"},
		{"MOV W0,#1", "L: L: NOP", 6, "defines the label L twice"},
		{"LDR W0,[X1] ;", "LDR W0,[X1]", 6, "expected `|` or `;`"},
		{"MOV W2,#1   |", "MOV W2,#1", 8, "this row has 1 cells, but the test has 2 threads"},
		{"MOV W2,#1   |", "MOV W2,#1 | |", 8, "more than 2 cells"},
		{"exists", "(* exists", 10, "comment that starts here has no end"},
		{"1:X2=0)", "1:X2=0", 11, "expected `)`"},
		{"1:X2=0)", "1:X2=0) and more", 10, "the end of the condition"},
		{"1:X2=0", "x[3]=0", 10, "not a cell of a declared array"},
		{"1:X2=0", "x={1,2}", 10, "another length"},
		{"1:X2=0", strings.Repeat("(", 1e6), 10, "nested deeper than the limit"},
	} {
		_, err := resolveText(strings.Replace(messagePassing, c.old, c.new, 1))
		located, ok := errors.AsType[*litmus.Error](err)
		if !ok || located.File != "t.litmus" || located.Line != c.line || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.40q: got %v, want line %d and %q", c.new, err, c.line, c.cause)
		}
	}
}

func TestComparisonsOfArraysAreLimited(t *testing.T) {
	for times, refused := range map[int]bool{4: false, 5: true} {
		_, err := resolveText("X86 T\n{ int a[65536]; int b[65536]; }\nP0;\nexists " + strings.Repeat(`a=[b] /\ `, times) + "true")
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "limit of 262144 cells") {
			t.Errorf("%d comparisons: %v", times, err)
		}
	}
}

func TestSymbolicRegistersAvoidRealOnes(t *testing.T) {
	p := mustResolveText(t, "RISCV T\n{ %a=x; 1:%b=7; }\nP0 | P1;\nlw x5,0(%a) | sw %b,0(%a);\nexists (0:x6=0 /\\ 1:%b=7)")
	address := litmus.Value{Kind: litmus.Address, Name: "x"}
	if diff := cmp.Diff([]map[uint8]litmus.Value{{7: address}, {5: {Int: 7}, 6: address}}, p.Registers); diff != "" {
		t.Error(diff)
	}
	if got, want := p.FormatCondition(false), `exists (0:x6=0 /\ 1:x5=7)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestIndexesAndFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"@all":      "# a comment\r\n\r\nb.litmus\r\n  sub/@more\r\nmissing.litmus\r\n",
		"sub/@more": "c.litmus\n../@all\n", "b.litmus": "", "sub/c.litmus": "", "sub/deep/a.LITMUS": "", "sub/notes.txt": "", "empty/x": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for path, err := range litmus.Files("@all", "sub", "empty") {
		if err != nil {
			path = err.Error()
		}
		got = append(got, path)
	}
	want := []string{"b.litmus", "sub/c.litmus", "@all:5: missing.litmus: no such file or directory",
		"sub/c.litmus", "sub/deep/a.LITMUS", "empty: the folder holds no .litmus file"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(messagePassing)
	f.Add("X86 T\n{ int t[2]={1,0x2}; 0:EBX=t[1]; }\nP0;\nL: LOCK; ADD [EBX],$1;\nJNE L;\nlocations [t; 0:EAX *]\nforall t[0]=1 => ~(x=[y])")
	f.Add("X86_64 T\n{ uint64_t *p=&x; %r=p }\nP0;\nmovq 8(%r,%rbx,8),%rcx;\nlock cmpxchgq (x),%rcx;\nfilter 0:rcx<>x\n(true)")
	f.Add("RISCV T\n{ 0:a0=P0:L }\nP0;\nL: amoswap.w.aq.rl t0,t1,(a0);\nfence;\nbne t0,x0,L;\n~exists 0:t0=label:\"P0:L\"")
	f.Add("AArch64 T\n{}\nP0;\nLDP X0,X1,[SP],#16;\nADD X0,X%a,W2,SXTW #2;\nB .-4;\nCSINC W0,W1,W1,EQ;")
	f.Fuzz(func(t *testing.T, text string) {
		test, err := litmus.Parse("t.litmus", []byte(text))
		if err == nil {
			checkRoundTrip(t, test)
			_, err = test.Resolve()
		}
		if _, located := errors.AsType[*litmus.Error](err); err != nil && !located {
			t.Errorf("%v has no file", err)
		}
	})
}

func Example() {
	test, err := litmus.Parse("SB.litmus", []byte(`X86 SB
{ x=0; y=0; }
 P0          | P1          ;
 MOV [x],$1  | MOV [y],$1  ;
 MOV EAX,[y] | MOV EAX,[x] ;
exists (0:EAX=0 /\ 1:EAX=0)`))
	if err != nil {
		panic(err)
	}
	program, err := test.Resolve()
	if err != nil {
		panic(err)
	}
	state := litmus.State{{Int: 0}, {Int: 1}}
	fmt.Println(test.Name, test.Hash())
	fmt.Println(program.FormatState(state, false), program.Cond.Holds(state))
	// Output:
	// SB 7dbd6b8e6dd4abc2ef3d48b0376fb2e3
	// 0:EAX=0; 1:EAX=1; false
}
