// Sends a core's RVFI signals to concord. Link the simulation with libconcord.so,
// and run it with +concord="ARGUMENTS", which are those of `concord diff`.
// The simulation ends when the check does, with $fatal unless all was fine.
module concord_rvfi #(
    parameter int XLEN = 32,
    parameter int NRET = 1,  // retire channels
    parameter int IDLE = 100_000  // cycles with no retirement that end the run; 0 for no limit
) (
    input logic                   clock,
    input logic                   reset,
    input logic [NRET-1:0]        rvfi_valid,
    input logic [NRET*64-1:0]     rvfi_order,
    input logic [NRET*32-1:0]     rvfi_insn,
    input logic [NRET-1:0]        rvfi_trap, rvfi_halt, rvfi_intr,
    input logic [NRET*2-1:0]      rvfi_mode,
    input logic [NRET*5-1:0]      rvfi_rs1_addr, rvfi_rs2_addr, rvfi_rd_addr,
    input logic [NRET*XLEN-1:0]   rvfi_rs1_rdata, rvfi_rs2_rdata, rvfi_rd_wdata,
    input logic [NRET*XLEN-1:0]   rvfi_pc_rdata, rvfi_pc_wdata,
    input logic [NRET*XLEN-1:0]   rvfi_mem_addr, rvfi_mem_rdata, rvfi_mem_wdata,
    input logic [NRET*XLEN/8-1:0] rvfi_mem_rmask, rvfi_mem_wmask
);
  import "DPI-C" function void concord_rvfi_open(input string arguments);
  import "DPI-C" function int concord_rvfi_retire(input bit [703:0] record);
  import "DPI-C" function int concord_rvfi_close();

  string arguments = "";
  int idle = 0;
  bit ended = 0;

  // The fields of concord_rvfi in concord.h, from the last to the first.
  function automatic bit [703:0] record(int i);
    return {
      8'(rvfi_intr[i]), 8'(rvfi_halt[i]), 8'(rvfi_trap[i]),
      8'(rvfi_rd_addr[5*i+:5]), 8'(rvfi_rs2_addr[5*i+:5]), 8'(rvfi_rs1_addr[5*i+:5]),
      8'(rvfi_mem_wmask[XLEN/8*i+:XLEN/8]), 8'(rvfi_mem_rmask[XLEN/8*i+:XLEN/8]),
      64'(rvfi_mem_wdata[XLEN*i+:XLEN]), 64'(rvfi_mem_rdata[XLEN*i+:XLEN]), 64'(rvfi_mem_addr[XLEN*i+:XLEN]),
      64'(rvfi_rd_wdata[XLEN*i+:XLEN]), 64'(rvfi_rs2_rdata[XLEN*i+:XLEN]), 64'(rvfi_rs1_rdata[XLEN*i+:XLEN]),
      32'(rvfi_mode[2*i+:2]) + 32'd1, rvfi_insn[32*i+:32],
      64'(rvfi_pc_wdata[XLEN*i+:XLEN]), 64'(rvfi_pc_rdata[XLEN*i+:XLEN]), rvfi_order[64*i+:64]
    };
  endfunction

  function automatic void close();
    int status = concord_rvfi_close();
    if (status != 0) $fatal(1, "concord ended with status %0d", status);
  endfunction

  initial begin
    void'($value$plusargs("concord=%s", arguments));
    concord_rvfi_open(arguments);
  end

  always @(posedge clock) begin
    automatic bit last = IDLE != 0 && idle == IDLE;
    idle <= reset || rvfi_valid != 0 ? 0 : idle + 1;
    if (!reset && !ended) begin
      for (int i = 0; i < NRET; i++)
        if (rvfi_valid[i]) last |= concord_rvfi_retire(record(i)) != 0 || rvfi_halt[i];
      if (last) begin
        ended <= 1;
        close();
        $finish;
      end
    end
  end

  final if (!ended) close();
endmodule
