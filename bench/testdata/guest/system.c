/* What kernels do: system calls, masking interrupts, and atomics, with a little work between them. */
enum { calls = 2000000 };
static long lock, served, counter, slots[256];
void exit(int);

static void __attribute__((interrupt, aligned(4))) handler(void)
{
	unsigned long status, pc;
	asm volatile("csrrci %0, mstatus, 8" : "=r"(status));
	for (long free = 0; !__atomic_compare_exchange_n(&lock, &free, 1, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);)
		free = 0;
	for (int i = 0; i < 8; i++)
		slots[(served + 31 * i) & 255] += i;
	served++;
	__atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
	asm volatile("csrs mstatus, %0" :: "r"(status & 8));
	asm volatile("csrr %0, mepc" : "=r"(pc));
	asm volatile("csrw mepc, %0" :: "r"(pc + 4));
}

static void user(void)
{
	for (long i = 0; i < calls; i++) {
		__atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
		asm volatile("ecall" ::: "memory");
	}
	exit(served != calls || counter != calls);
}

int main(void)
{
	asm volatile("csrw mtvec, %0; csrw mepc, %1; csrc mstatus, %2; mret" :: "r"(handler), "r"(user), "r"(3 << 11));
	return 1;
}
