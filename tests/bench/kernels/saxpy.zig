const std = @import("std");

const Buffer = extern struct { items: @SpirvType(.{ .runtime_array = f32 }) };

fn bound(comptime name: []const u8, comptime binding: u32) *addrspace(.storage_buffer) Buffer {
    return @extern(*addrspace(.storage_buffer) Buffer, .{
        .name = name,
        .decoration = .{ .descriptor = .{ .set = 0, .binding = binding } },
    });
}

const a = bound("a", 0);
const x = bound("x", 1);
const y = bound("y", 2);

export fn saxpy() callconv(.{ .spirv_kernel = .{ .x = 64, .y = 1, .z = 1 } }) void {
    const i = std.spirv.global_invocation_id[0];
    if (i < y.items.len) y.items[i] = a.items[0] * x.items[i] + y.items[i];
}
