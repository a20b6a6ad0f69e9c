// The harts of bench.sv: RV32IMA in machine mode, an instruction a cycle.

logic [31:0] pc[HARTS], x[HARTS][32];
logic [31:0] mtvec[HARTS], mscratch[HARTS], mepc[HARTS], mcause[HARTS];

function automatic [31:0] arithmetic(input [2:0] op, input alternate, input [31:0] a, b);
  case (op)
    0: return alternate ? a - b : a + b;
    1: return a << b[4:0];
    2: return 32'($signed(a) < $signed(b));
    3: return 32'(a < b);
    4: return a ^ b;
    5: return 32'({{32{alternate & a[31]}}, a} >> b[4:0]);
    6: return a | b;
    7: return a & b;
  endcase
endfunction

function automatic [31:0] product(input [2:0] op, input [31:0] a, b);
  longint left = {{32{a[31] && op != 3 && op != 5 && op != 7}}, a};
  longint right = {{32{b[31] && (op == 1 || op == 4 || op == 6)}}, b};
  case (op)
    0: return a * b;
    1, 2, 3: return 32'(left * right >> 32);
    4, 5: return b == 0 ? -1 : 32'(left / right);
    6, 7: return b == 0 ? a : 32'(left % right);
  endcase
endfunction

function automatic [31:0] amo(input [4:0] op, input [31:0] old, operand);
  case (op)
    0: return old + operand;
    4: return old ^ operand;
    8: return old | operand;
    12: return old & operand;
    16, 20: return ($signed(old) < $signed(operand)) != op[2] ? old : operand;
    24, 28: return (old < operand) != op[2] ? old : operand;
    default: return operand;
  endcase
endfunction

// Runs one instruction, unless it must wait for the store buffer.
task automatic step(input int h);
  logic [31:0] in = peek(pc[h]), a = x[h][in[19:15]], b = x[h][in[24:20]];
  logic [31:0] immediate = 32'($signed(in[31:20])), next = pc[h] + 4, result = 0, address, cause = 0;
  logic [2:0] op = in[14:12];
  logic writes = 1, waits = 0;
  case (in[6:0])
    'h37: result = {in[31:12], 12'b0};
    'h17: result = {in[31:12], 12'b0} + pc[h];
    'h6f: {result, next} = {next, pc[h] + 32'($signed({in[31], in[19:12], in[20], in[30:21], 1'b0}))};
    'h67: {result, next} = {next, a + immediate & ~32'b1};
    'h13: result = arithmetic(op, op == 5 && in[30], a, immediate);
    'h33: result = in[25] ? product(op, a, b) : arithmetic(op, in[30], a, b);
    'h63: begin
      writes = 0;
      if ((!op[2] ? a == b : op[1] ? a < b : $signed(a) < $signed(b)) != op[0])
        next = pc[h] + 32'($signed({in[31], in[7], in[30:25], in[11:8], 1'b0}));
    end
    'h03: begin
      address = a + immediate;
      if (!in_ram(address) || (address & ~(-1 << op[1:0])) != 0) cause = 5;
      else load(h, address & ~3, result);
      result >>= 8 * address[1:0];
      if (op[1:0] == 0) result = {{24{result[7] & !op[2]}}, result[7:0]};
      if (op[1:0] == 1) result = {{16{result[15] & !op[2]}}, result[15:0]};
    end
    'h23: begin
      address = a + {immediate[31:5], in[11:7]};
      writes = 0;
      if (address == FINISH || address - PORT < 24) begin
        waits = buffered[h] > 0;
        if (!waits) device_store(address, b);
      end else if (!in_ram(address) || (address & ~(-1 << op[1:0])) != 0) cause = 7;
      else if (buffered[h] == DEPTH) {waits, full} = {1'b1, full + 64'd1};
      else begin
        buffer[h][buffered[h]] = {address & ~32'd3, b << 8 * address[1:0], ~(32'hffff_ffff << (8 << op)) << 8 * address[1:0]};
        buffered[h]++;
      end
    end
    'h2f: begin
      for (int i = 0; i < buffered[h]; i++)
        assert (bug != "assert" || in[31:27] == 3 || buffer[h][i].address != a) else $fatal(1, "an AMO met a buffered store");
      if (op != 2 || in[31:27] > 4 && in[28:27] != 0) cause = 2;
      else if (!in_ram(a) || a[1:0] != 0) cause = 7;
      else if (buffered[h] > 0) waits = 1;
      else if (in[31:27] == 2) {result, reserved[h]} = {peek(a), a};
      else if (in[31:27] == 3 && reserved[h] != a) {result, reserved[h], sc_failed} = {32'd1, 32'd0, sc_failed + 64'd1};
      else begin
        result = in[31:27] == 3 ? 0 : peek(a);
        perform({a, amo(in[31:27], result, b), 32'hffff_ffff});
      end
    end
    'h0f: begin
      writes = 0;
      waits  = buffered[h] > 0 && in[24] && (in[21] || bug != "fence");
      if (waits) fence_waited++;
    end
    'h73:
    if (in == 32'h1050_0073) waits = 1;  // wfi
    else if (op == 1 && in[31:20] == 'h305) mtvec[h] = a;
    else if (op == 1 && in[31:20] == 'h340) mscratch[h] = a;
    else if (op != 2) cause = 2;
    else
      case (in[31:20])
        'h340:   result = mscratch[h];
        'h341:   result = mepc[h];
        'h342:   result = mcause[h];
        'hb00:   result = 32'(cycle);
        'hf14:   result = h;
        default: cause = 2;
      endcase
    default: cause = 2;
  endcase

  if (cause != 0) {mcause[h], mepc[h], pc[h]} = {cause, pc[h], mtvec[h]};
  else if (!waits) begin
    if (writes && in[11:7] != 0) x[h][in[11:7]] = result;
    pc[h] = next;
  end
endtask
