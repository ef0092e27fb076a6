# Written by counterflow hardware.

cc_configs = {
    # The device's attributes.
    "warp_size": 32,
    "max_block_size": 1024,
    "max_registers_per_SM": 65536,
    "max_registers_per_block": 65536,
    "max_active_blocks_per_SM": 32,
    "max_active_threads_per_SM": 2048,
    # As in CUDA's calculation of occupancy.
    "max_registers_per_thread": 255,
    "register_allocation_size": 256,
    "smem_allocation_size": 128,
}
