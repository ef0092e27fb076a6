# Written by counterflow hardware.

uarch = {
    "gpu_name": "NVIDIA H100 80GB HBM3",
    "gpu_arch": "H100",
    "compute_capabilty": 90,
    # The device's attributes.
    "clockspeed": 1980000000,
    "dram_clockspeed": 2619000000,
    "num_SMs": 132,
    "shared_mem_size": 233472,
    "l2_cache_size": 52428800,
    # Measured. Half of one thread's loads hit in L2 up to 39321600 bytes.
    "num_INT_units_per_SM": 64,
    "num_SP_units_per_SM": 128,
    "num_DP_units_per_SM": 64,
    "num_SF_units_per_SM": 16,
    "l1_cache_size": 237568,
    "dram_th_bandwidth": 3095728412665,
    "noc_th_bandwidth": 6947806950913,
    # From the width of the bus: HBM's channels have 128 bits, and others 16.
    "num_dram_channels": 40,
    "num_l2_partitions": 80,
    # Assumed.
    "num_TC_units_per_SM": 4,
    "num_BRA_units_per_SM": 4,
    "num_TEX_units_per_SM": 4,
    "num_warp_schedulers_per_SM": 4,
    "num_LDS_units_per_SM": 32,
    "num_inst_dispatch_units_per_SM": 1,
    "l1_cache_bypassed": False,
    "l1_cache_line_size": 32,
    "l1_cache_associativity": 64,
    "l2_cache_line_size": 64,
    "l2_cache_associativity": 16,
    "warp_scheduling": "LRR",
}
