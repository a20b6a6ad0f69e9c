// A bench for PicoRV32, with the RAM, the UART and the finisher of the board virt.
// +image=FILE names a raw binary. docs/rvfi.md says how to build and run it.
module picorv32_bench;
  localparam int RamBytes = 2 << 20;
  localparam bit [31:0] Ram = 32'h8000_0000, Uart = 32'h1000_0000, Finisher = 32'h10_0000;

  logic clock = 0, reset = 1;
  always #1 clock = !clock;
  initial #8 reset = 0;

  bit [7:0] ram[RamBytes];
  initial begin
    string path;
    int file;
    if ($value$plusargs("image=%s", path)) file = $fopen(path, "rb");
    if (file == 0) $fatal(1, "+image= must name a file");
    void'($fread(ram, file));
  end

  logic mem_valid, mem_ready = 0;
  logic [31:0] mem_addr, mem_wdata, mem_rdata;
  logic [3:0] mem_wstrb;
  logic [7:0] finishing = 0;  // gives the last store time to retire
  always @(posedge clock) begin
    mem_ready <= mem_valid && !mem_ready;
    finishing <= finishing << 1;
    if (finishing[7]) $finish;
    if (mem_valid && !mem_ready) begin
      mem_rdata <= mem_addr == Uart + 4 ? 32'h6000 : 0;  // the transmitter is empty
      if (mem_addr == Finisher && mem_wstrb != 0) finishing <= 1;
      if (mem_addr - Ram < RamBytes)
        for (int i = 0; i < 4; i++) begin
          mem_rdata[8*i+:8] <= ram[mem_addr-Ram+i];
          if (mem_wstrb[i]) ram[mem_addr-Ram+i] <= mem_wdata[8*i+:8];
        end
    end
  end

  // These lines, and the rvfi_ ports of the core, are all that concord adds.
  logic rvfi_valid, rvfi_trap, rvfi_halt, rvfi_intr;
  logic [63:0] rvfi_order;
  logic [31:0] rvfi_insn, rvfi_rs1_rdata, rvfi_rs2_rdata, rvfi_rd_wdata, rvfi_pc_rdata, rvfi_pc_wdata;
  logic [31:0] rvfi_mem_addr, rvfi_mem_rdata, rvfi_mem_wdata;
  logic [4:0] rvfi_rs1_addr, rvfi_rs2_addr, rvfi_rd_addr;
  logic [3:0] rvfi_mem_rmask, rvfi_mem_wmask;
  logic [1:0] rvfi_mode;
  concord_rvfi #(.XLEN(32)) checker_ (.*);

  /* verilator lint_off PINMISSING */
  picorv32 #(
      .PROGADDR_RESET(Ram), .COMPRESSED_ISA(1), .ENABLE_FAST_MUL(1), .ENABLE_DIV(1), .BARREL_SHIFTER(1), .REGS_INIT_ZERO(1)
  ) core (
      .clk(clock), .resetn(!reset), .mem_valid, .mem_ready, .mem_addr, .mem_wdata, .mem_wstrb, .mem_rdata,
      .rvfi_valid, .rvfi_order, .rvfi_insn, .rvfi_trap, .rvfi_halt, .rvfi_intr, .rvfi_mode,
      .rvfi_rs1_addr, .rvfi_rs2_addr, .rvfi_rd_addr, .rvfi_rs1_rdata, .rvfi_rs2_rdata, .rvfi_rd_wdata,
      .rvfi_pc_rdata, .rvfi_pc_wdata, .rvfi_mem_addr, .rvfi_mem_rmask, .rvfi_mem_wmask, .rvfi_mem_rdata, .rvfi_mem_wdata
  );
endmodule
