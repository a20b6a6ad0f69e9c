/* An embedded kernel: it rewrites PMP at each switch between two tasks, which do a little work in U-mode. */
enum { switches = 200000 };
static long __attribute__((aligned(4096))) memory[2][512];
static long served;
void exit(int);

static void __attribute__((interrupt, aligned(4))) handler(void)
{
	unsigned long pc, hidden = (unsigned long)memory[served++ & 1];
	asm volatile("csrw pmpaddr0, %0; csrw pmpcfg0, %1" :: "r"(hidden >> 2 | 511), "r"(0x1f18));
	asm volatile("csrr %0, mepc" : "=r"(pc));
	asm volatile("csrw mepc, %0" :: "r"(pc + 4));
}

static void __attribute__((noinline, aligned(4096))) work(long *own)
{
	for (int i = 0; i < 64; i++)
		own[i] += i;
}

static void user(void)
{
	for (long i = 1; i <= switches; i++) {
		asm volatile("ecall" ::: "memory");
		work(memory[i & 1]);
	}
	exit(memory[0][1] != switches / 2);
}

int main(void)
{
	asm volatile("csrw pmpaddr1, %0; csrw pmpcfg0, %1" :: "r"(-1l), "r"(0x1f00));
	asm volatile("csrw mtvec, %0; csrw mepc, %1; csrc mstatus, %2; mret" :: "r"(handler), "r"(user), "r"(3 << 11));
	return 1;
}
