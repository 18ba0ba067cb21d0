"""oddwatch"""
