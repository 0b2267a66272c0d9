"""What is the mother's risk?"""
