"""What does the cardiotocograph show?"""
