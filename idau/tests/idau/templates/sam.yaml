AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Parameters:
  Stage: {Type: String, Default: test}
Globals:
  Function: {Runtime: python3.13, CodeUri: src/, Handler: app.handle}
Resources:
  Books: {Type: AWS::Serverless::SimpleTable}
  Loans:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: !Sub "${Stage}-loans"
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      StreamSpecification: {StreamViewType: NEW_IMAGE}
  Catalogue:
    Type: AWS::Serverless::Function
    Properties:
      Policies: [{DynamoDBCrudPolicy: {TableName: !Ref Books}}]
      Events:
        Add: {Type: HttpApi, Properties: {Method: post, Path: /books}}
        Show: {Type: HttpApi, Properties: {Method: get, Path: "/books/{id}"}}
        Edit: {Type: HttpApi, Properties: {Method: put, Path: "/books/{id}"}}
        Drop: {Type: HttpApi, Properties: {Method: post, Path: "/books/{id}/delete"}}
        Cors: {Type: HttpApi, Properties: {Method: options, Path: /books}}
  Lend:
    Type: AWS::Serverless::Function
    Properties:
      Policies:
        - DynamoDBReadPolicy: {TableName: !Ref Books}
        - Statement:
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !Sub "arn:${AWS::Partition}:dynamodb:*:*:table/${Stage}-loans"
      Events:
        Post: {Type: HttpApi, Properties: {Method: post, Path: /loans}}
  Settle:
    Type: AWS::Serverless::Function
    Properties:
      Handler: settle.handle
      Policies: [AmazonDynamoDBFullAccess]
      Environment: {Variables: {TABLE: !Ref Loans}}
      Events:
        Post: {Type: HttpApi, Properties: {Method: post, Path: /loans/settle}}
  Tally:
    Type: AWS::Serverless::Function
    Properties:
      Policies:
        - Statement: [{Effect: Allow, Action: ["dynamodb:Update*"], Resource: !GetAtt Books.Arn}]
      Events:
        Stream: {Type: DynamoDB, Properties: {Stream: !GetAtt Loans.StreamArn, StartingPosition: LATEST}}
  Overdue:
    Type: AWS::Serverless::Function
    Connectors:
      ToLoans: {Properties: {Destination: {Id: Loans}, Permissions: [Read]}}
    Properties: {Timeout: 5}
  Ping:
    Type: AWS::Serverless::Function
    Properties:
      Events:
        Get: {Type: HttpApi, Properties: {Method: get, Path: /ping}}
