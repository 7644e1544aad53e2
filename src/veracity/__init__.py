"""Do an observer's pupils tell genuine anger from acted anger?"""
