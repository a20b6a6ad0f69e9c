// A test bench for `concord -target exec`: four toy RV32IMA harts and one memory.
// Each hart has a store buffer that drains in any order, as RVWMO allows.
//
//   +image=FILE    the image, in hexadecimal words
//   +dump=FILE     saves the last 64 KiB of memory at the end, for `-console dump`
//   +bug=fence     a fence that orders only later stores does nothing
//   +bug=assert    an AMO that meets a buffered store to its own address fails an assertion
module bench;
  localparam int HARTS = 4, DEPTH = 4, WORDS = 1 << 20, DUMP_WORDS = 1 << 14;
  localparam [31:0] RAM = 32'h8000_0000, PORT = 32'h1000_0000, FINISH = 32'h0010_0000;

  logic [31:0] memory[WORDS];
  longint cycle = 0;
  string bug = "";

  typedef struct packed {logic [31:0] address, value, mask;} store_t;
  store_t buffer[HARTS][DEPTH];  // the oldest first
  int buffered[HARTS];
  logic [31:0] reserved[HARTS];  // 0 for none

  // The coverage counters.
  longint forwarded = 0, passed_store = 0, overtaken = 0, full = 0, fence_waited = 0, sc_failed = 0;

  task automatic print_counts();
    count("load.forwarded", forwarded);
    count("load.passed_store", passed_store);
    count("store.overtaken", overtaken);
    count("store.buffer_full", full);
    count("fence.waited", fence_waited);
    count("sc.failed", sc_failed);
  endtask

  function automatic logic in_ram(input [31:0] address);
    return address - RAM < 4 * WORDS;
  endfunction

  function automatic [31:0] peek(input [31:0] address);
    return memory[(address-RAM)>>2];
  endfunction

  `include "concord_port.svh"

  // The point of coherence: all harts see a store at once.
  task automatic perform(input store_t s);
    memory[(s.address-RAM)>>2] = peek(s.address) & ~s.mask | s.value & s.mask;
    stored(s.address, peek(s.address));
    for (int h = 0; h < HARTS; h++) if (reserved[h] == s.address) reserved[h] = 0;
  endtask

  // Performs a buffered store, unless an older one has its address.
  task automatic drain(input int h, input int which);
    logic blocked = which >= buffered[h];
    for (int i = 0; i < which; i++) blocked |= buffer[h][i].address == buffer[h][which].address;
    if (!blocked) begin
      if (which > 0) overtaken++;
      perform(buffer[h][which]);
      buffered[h]--;
      for (int i = which; i < buffered[h]; i++) buffer[h][i] = buffer[h][i+1];
    end
  endtask

  task automatic load(input int h, input [31:0] address, output [31:0] word);
    word = peek(address);
    for (int i = 0; i < buffered[h]; i++)
      if (buffer[h][i].address == address) begin
        word = word & ~buffer[h][i].mask | buffer[h][i].value & buffer[h][i].mask;
        forwarded++;
      end else passed_store++;
  endtask

  task automatic device_store(input [31:0] address, input [31:0] value);
    string dump;
    if (address != FINISH) port_store(address[4:0], value);
    else begin
      if ($value$plusargs("dump=%s", dump)) $writememh(dump, memory, WORDS - DUMP_WORDS);
      $finish;
    end
  endtask

  `include "hart.svh"

  logic clock = 0;
  logic [31:0] noise = 1;
  always #1 clock = !clock;

  always @(posedge clock) begin
    for (int h = 0; h < HARTS; h++) begin
      noise = noise * 1664525 + 1013904223;
      if (noise[31:30] == 0) drain(h, int'(noise[29:28]));
      else if (noise[31:28] == 4) drain(h, 0);
      if (noise[27:25] != 0) step(h);
    end
    cycle++;
  end

  initial begin
    string image;
    if (!$value$plusargs("image=%s", image)) $fatal(1, "usage: bench +image=FILE [+dump=FILE] [+bug=fence|assert]");
    void'($value$plusargs("bug=%s", bug));
    for (int i = 0; i < WORDS; i++) memory[i] = i * 32'h9e37_79b1;  // RAM does not start as zeros
    $readmemh(image, memory);
    for (int h = 0; h < HARTS; h++) {pc[h], x[h][0], buffered[h], reserved[h]} = {RAM, 96'b0};
  end
endmodule
