/* The functions of libconcord.so. `concord lib` writes both files.
 * One loaded copy is one hart. Call it from one thread at a time.
 * What it cannot do, it says on stderr, and then calls exit(2). */
#ifndef CONCORD_H
#define CONCORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* RVFI: concord checks each instruction that a core retires. */

typedef struct {
  uint64_t order, pc_rdata, pc_wdata;
  uint32_t insn;
  uint8_t mode_plus_1; /* 0 if the core does not tell its mode */
  uint8_t reserved[3];
  uint64_t rs1_rdata, rs2_rdata, rd_wdata, mem_addr, mem_rdata, mem_wdata;
  uint8_t mem_rmask, mem_wmask, rs1_addr, rs2_addr, rd_addr, trap, halt, intr;
} concord_rvfi;

/* Starts `concord diff` with these arguments, such as "-isa rv32imc test.elf".
 * If CONCORD_RVFI is set, the records go to that file instead. */
void concord_rvfi_open(const char *arguments);
/* Returns 1 once the check has ended, which may be some records after the cause. */
int concord_rvfi_retire(const concord_rvfi *record);
/* Returns the exit status of the check: 0 fine, 1 a mismatch, 2 not checked. */
int concord_rvfi_close(void);

/* DiffTest: the host steps concord's hart, and compares for itself. */

enum { CONCORD_TO_HOST, CONCORD_TO_REFERENCE };

void difftest_set_ramsize(size_t size); /* before init */
void difftest_init(int unused);
void difftest_init_v2(unsigned block_size);
void difftest_memcpy(uint64_t address, void *bytes, size_t size, bool direction);
void difftest_memcpy_init(uint64_t address, void *bytes, size_t size, bool direction);
void difftest_load_flash_v2(const uint8_t *bytes, size_t size);
void difftest_regcpy(void *block, bool direction);
void difftest_csrcpy(void *words_by_number, bool direction);
void difftest_exec(uint64_t steps);
void difftest_guided_exec(void *guide);
void difftest_raise_intr(uint64_t cause);
void difftest_non_reg_interrupt_pending(void *lines);
void difftest_uarchstatus_sync(void *sc_failed);
int difftest_store_commit(uint64_t *address, uint64_t *data, uint8_t *mask);
void difftest_display(void);
void update_dynamic_config(void *config);

#ifdef __cplusplus
}
#endif
#endif
