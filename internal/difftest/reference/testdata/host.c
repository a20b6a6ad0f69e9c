/* A host of libconcord.so, with NutShell's register block. Its argument names a scene. */
#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "concord.h"

#define RAM 0x80000000ul
enum { t0 = 5, t1, t2, a0 = 10, mode = 32, mstatus, mepc = 35, mtval = 37, mtvec = 39, mcause = 41, satp = 43, mip, pc = 50, words };
static uint64_t r[words];

static void push(void) { difftest_regcpy(r, CONCORD_TO_REFERENCE); }

static void step(long n)
{
	while (n--) {
		difftest_exec(1);
		difftest_regcpy(r, CONCORD_TO_HOST);
	}
}

static void poke(uint64_t address, uint32_t word) { difftest_memcpy(address, &word, 4, CONCORD_TO_REFERENCE); }

static uint64_t peek(uint64_t address)
{
	uint64_t word;
	difftest_memcpy(address, &word, 8, CONCORD_TO_HOST);
	return word;
}

#define START(...) start((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))
static void start(uint32_t *code, size_t size)
{
	difftest_init(0);
	difftest_memcpy(RAM, code, size, CONCORD_TO_REFERENCE);
	r[mode] = 3, r[mstatus] = 0xa00000000, r[pc] = RAM, r[t1] = RAM + 0x8000, r[mtvec] = RAM + 0x100;
	push();
}

/* Each turn of six steps adds 1 to a0, to the word at t1, and to scounteren, which no block holds. */
static void start_counting(void)
{
	START(0x00033503 /* ld a0, 0(t1) */, 0x00150513 /* addi a0, a0, 1 */, 0x00a33023 /* sd a0, 0(t1) */,
	      0x106513f3 /* csrrw t2, scounteren, a0 */, 0xb02022f3 /* csrr t0, minstret */, 0xfedff06f /* j .-20 */);
}

static void count(uint64_t from, uint64_t to)
{
	for (uint64_t i = from + 1; i <= to; i++) {
		step(6);
		assert(r[a0] == i && r[t2] == i - 1 && r[t0] == 6 * i - 2 && r[pc] == RAM);
	}
	assert(peek(r[t1]) == to);
}

static void new_word(void)
{
	START(0x00100513 /* li a0, 1 */);
	step(1);
	assert(r[a0] == 1);
	poke(RAM, 0x00200513 /* li a0, 2 */);
	r[pc] = RAM;
	push();
	step(1);
	assert(r[a0] == 2);
}

static void ignore(int signal) {}

static void signals(void)
{
	struct sigaction action = {.sa_handler = ignore}; /* which interrupts system calls */
	for (int signal = 1; signal < 32; signal++)
		if (signal != SIGABRT && signal != SIGSEGV)
			sigaction(signal, &action, 0);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, 0);
	setpgid(0, 0);
	start_counting();
	count(0, 20000);
	kill(0, SIGINT);
	count(20000, 40000);
	assert(wait(0) == -1 && errno == ECHILD);
}

/* The child waits, as a snapshot does, until its parent has gone on. Then it forks too. */
static void forks(void)
{
	int wake[2], status;
	char byte = 0;
	start_counting();
	count(0, 5000);
	assert(pipe(wake) == 0);
	if (fork() == 0) {
		assert(read(wake[0], &byte, 1) == 1);
		count(5000, 12000);
		if (fork() != 0)
			assert(wait(&status) > 0 && status == 0);
		count(12000, 20000);
		_exit(0);
	}
	count(5000, 30000);
	assert(write(wake[1], &byte, 1) == 1);
	count(30000, 40000);
	assert(wait(&status) > 0 && status == 0);
}

static int commit(uint64_t address, uint64_t data, uint8_t mask, uint64_t *ours)
{
	int result = difftest_store_commit(&address, &data, &mask);
	ours[0] = address, ours[1] = data, ours[2] = mask;
	return result;
}

static void stores(void)
{
	uint64_t ours[3];
	START(0x07b00513 /* li a0, 123 */, 0x00a31123 /* sh a0, 2(t1) */, 0x00a3302f /* amoadd.d zero, a0, (t1) */,
	      0x00a32623 /* sw a0, 12(t1) */, 0x100333af /* lr.d t2, (t1) */, 0x18a333af /* sc.d t2, a0, (t1) */);
	step(5);
	assert(commit(r[t1], 123 << 16, 0x0c, ours) == 0);
	assert(commit(r[t1] + 8, 124ul << 32, 0xf0, ours) == 1);
	assert(ours[0] == r[t1] + 8 && ours[1] == 123ul << 32 && ours[2] == 0xf0);
	assert(commit(r[t1], 0, 0xff, ours) == 1 && ours[2] == 0xff);
	difftest_uarchstatus_sync(&(uint64_t){1});
	step(1);
	assert(r[t2] == 1 && peek(r[t1]) == (123 << 16) + 123);
}

/* A fault is forced only where paging is on, at the address of the access, and not for ever. */
static void page_fault(void)
{
	uint64_t guide[] = {1, 13, RAM + 0x8000, 0, 0, 0};
	START(0x00033503 /* ld a0, 0(t1) */);
	difftest_guided_exec(guide);
	difftest_regcpy(r, CONCORD_TO_HOST);
	assert(r[pc] == RAM + 4);
	poke(RAM + 0x1000 + 8 * 2, RAM >> 2 | 0xcf);
	for (int try = 0; try < 6; try++) {
		r[pc] = RAM, r[mode] = 1, r[satp] = 8ul << 60 | (RAM + 0x1000) >> 12;
		push();
		guide[2] = try ? r[t1] : r[t1] + 8;
		difftest_guided_exec(guide);
		difftest_regcpy(r, CONCORD_TO_HOST);
		if (try == 0 || try == 5)
			assert(r[pc] == RAM + 4 && r[mode] == 1);
		else
			assert(r[pc] == r[mtvec] && r[mcause] == 13 && r[mtval] == r[t1] && r[mepc] == RAM);
	}
}

/* An access that the host does not skip faults, unless it has asked otherwise. */
static void devices(void)
{
	START(0x00000013 /* nop */, 0x00003503 /* ld a0, 0(zero) */);
	step(2);
	assert(r[pc] == r[mtvec] && r[mcause] == 5);
	update_dynamic_config((bool[]){true, false, false});
	r[pc] = RAM, r[a0] = 9;
	push();
	step(2);
	assert(r[pc] == RAM + 8 && r[a0] == 0);
	difftest_non_reg_interrupt_pending((bool[10]){false, true});
	difftest_regcpy(r, CONCORD_TO_HOST);
	assert(r[mip] == 0x80 && r[pc] == RAM + 8);
}

static void flash(void)
{
	difftest_set_ramsize(8ul << 20);
	difftest_init_v2(sizeof r);
	difftest_load_flash_v2((uint8_t *)(uint32_t[]){0x00700513 /* li a0, 7 */}, 4);
	poke(RAM + (8 << 20) - 8, 3);
	difftest_regcpy(r, CONCORD_TO_HOST);
	r[pc] = 0x10000000;
	push();
	step(1);
	assert(r[a0] == 7 && peek(RAM + (8 << 20) - 8) == 3);
}

static void course(void)
{
	uint32_t block[34] = {[32] = RAM, [33] = 77};
	difftest_init(1234);
	poke(0xdead00000000 | RAM, 0xfff00513 /* li a0, -1 */);
	difftest_regcpy(block, CONCORD_TO_REFERENCE);
	difftest_exec(1);
	difftest_regcpy(block, CONCORD_TO_HOST);
	assert(block[a0] == -1u && block[a0 + 1] == 0 && block[32] == RAM + 4 && block[33] == 77);
}

void difftest_set_mhartid(int);

int main(int argc, char **argv)
{
#define SCENE(name, ...) if (!strcmp(argv[1], name)) { __VA_ARGS__; puts("fine"); }
	SCENE("new-word", new_word());
	SCENE("signals", signals());
	SCENE("fork", forks());
	SCENE("stores", stores());
	SCENE("page-fault", page_fault());
	SCENE("devices", devices());
	SCENE("flash", flash());
	SCENE("course", course());
	SCENE("display", start_counting(), difftest_display());
	SCENE("killed", start_counting(), count(0, 9000), raise(SIGKILL));
	SCENE("harts", difftest_set_mhartid(0));
	SCENE("vectors", difftest_init_v2(1400));
	SCENE("odd-size", difftest_init_v2(416));
	SCENE("outside", start_counting(), poke(0x90000000, 1));
	SCENE("no-layout", difftest_init(0), step(1));
}
